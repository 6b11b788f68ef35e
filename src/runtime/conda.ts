import { existsSync, mkdirSync, rmSync, symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { SatyrnError } from "../base/errors.ts";
import { withLock } from "../base/lock.ts";
import { findProgram, start } from "../base/process.ts";
import type { Progress } from "../base/progress.ts";
import { env } from "../config/env.ts";
import { runtimePath } from "../config/paths.ts";
import { readReceipt, writeReceipt } from "./receipt.ts";

export function condaClient(): string | undefined {
  return ["micromamba", "mamba", "conda"].map(findProgram).find(Boolean);
}

const CLIENT_SETTINGS = [".condarc", ".mambarc", ".netrc", ".config", ".mamba", ".conda/.condarc", ".conda/condarc"];

/** Mamba lists each environment in ~/.conda and cannot be told not to. So its home holds only the person's settings. */
function standInHome(home: string): { HOME?: string } {
  if (process.platform === "win32") return {};
  mkdirSync(join(home, ".conda"), { recursive: true });
  for (const name of CLIENT_SETTINGS) {
    if (existsSync(join(homedir(), name))) symlinkSync(join(homedir(), name), join(home, name));
  }
  return { HOME: home };
}

async function create(spec: string, folder: string, progress: Progress | undefined, signal?: AbortSignal) {
  const client = condaClient();
  if (!client) {
    throw new SatyrnError(`Installing ${spec} needs a conda client.`, "Put micromamba, mamba or conda on PATH.");
  }
  progress?.note(`Installing ${spec.replace(/\[.*/, "")} from conda-forge with ${basename(client)}`);
  // The package cache is private and short-lived. A shared one would be linked into `folder`, and pass on any damage.
  const cache = `${folder}.cache`;
  for (const path of [folder, cache]) rmSync(path, { recursive: true, force: true });
  // Naming only the channel lets the person's own mirror settings apply.
  const args = ["create", "--yes", "--quiet", "--prefix", folder, "--override-channels", "-c", "conda-forge", spec];
  const own = { CONDA_PKGS_DIRS: cache, CONDA_REGISTER_ENVS: "false", XDG_CACHE_HOME: runtimePath("cache") };
  // A child from `start` ends with satyrn, so a killed setup leaves no client writing under the next one.
  const child = start(client, args, {
    cwd: dirname(folder),
    env: { ...env, ...own, ...standInHome(join(cache, "home")) },
    signal,
  });
  const [stdout, stderr, { exitCode }] = await Promise.all([text(child.stdout), text(child.stderr), child.exited]);
  await child.end();
  rmSync(cache, { recursive: true, force: true });
  signal?.throwIfAborted();
  if (exitCode !== 0 || !existsSync(folder)) {
    rmSync(folder, { recursive: true, force: true });
    const tail = (stderr || stdout).trim().split("\n").slice(-8).join("\n");
    throw new SatyrnError(
      `${basename(client)} could not install ${spec}:\n${tail}`,
      "Check that it reaches conda-forge.",
    );
  }
  await writeReceipt(folder, { conda: spec }, { signal });
}

/** Makes `folder` a conda environment that holds `spec`. Conda writes the path into it, so it is built in place. */
export async function installFromConda(
  spec: string,
  folder: string,
  progress?: Progress,
  { signal, again }: { signal?: AbortSignal; again?: boolean } = {},
): Promise<void> {
  const done = () => {
    const origin = readReceipt(folder)?.origin;
    return !again && origin && "conda" in origin && origin.conda === spec;
  };
  if (done()) return;
  await withLock(folder, () => (done() ? undefined : create(spec, folder, progress, signal)), { progress, signal });
}
