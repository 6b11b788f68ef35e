import { cpSync, rmSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { SatyrnError } from "../base/errors.ts";
import { readText } from "../base/files.ts";
import { run } from "../base/process.ts";
import { env } from "../config/env.ts";
import { configPath } from "../config/paths.ts";
import type { Installer } from "./types.ts";

/** Runs one step of an install, and shows the end of its output when it fails. */
export async function installStep(argv: string[], cwd: string, signal?: AbortSignal): Promise<void> {
  const [file = "", ...args] = argv;
  // The Node that satyrn downloaded has its own npm beside it.
  const PATH = [env.PATH, dirname(process.execPath)].join(delimiter);
  const { exitCode, stderr } = await run(file, args, { cwd, env: { PATH }, cancelSignal: signal });
  signal?.throwIfAborted();
  if (exitCode === 0) return;
  const tail = stderr.trim().split("\n").slice(-12).join("\n");
  throw new SatyrnError(`${argv.slice(0, 4).join(" ")} failed:\n${tail}`, "Put that right, then try again.");
}

/** Installs exactly what the agent's lockfile names. No package's script runs, except `finish`. */
export function npmInstaller(agent: string, finish?: string): Installer {
  const source = (name: string) => configPath("agents", agent, name);
  return {
    pin: () => readText(source("package-lock.json")) ?? "",
    async install(folder, _progress, signal) {
      for (const name of ["package.json", "package-lock.json"]) cpSync(source(name), join(folder, name));
      const cache = join(folder, "cache");
      const quiet = ["--no-audit", "--no-fund", "--no-update-notifier", "--no-engine-strict", "--loglevel=error"];
      await installStep(
        ["npm", "ci", "--ignore-scripts", "--include=optional", "--cache", cache, ...quiet],
        folder,
        signal,
      );
      rmSync(cache, { recursive: true, force: true });
      if (finish) await installStep([process.execPath, join("node_modules", finish)], folder, signal);
    },
  };
}
