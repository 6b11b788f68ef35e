import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { SatyrnError } from "../base/errors.ts";
import { withLock } from "../base/lock.ts";
import { findProgram } from "../base/process.ts";
import { env } from "../config/env.ts";
import { runtimePath } from "../config/paths.ts";
import { PLATFORM, pins } from "../config/pins.ts";
import { loadSettings } from "../config/settings.ts";
import { type Artifact, downloadPath, installArtifact, releaseArtifact, UnreachableError } from "./artifact.ts";
import { condaClient, installFromConda } from "./conda.ts";
import type { Job } from "./job.ts";
import type { InstalledOllama, OllamaBuild } from "./ollama.ts";
import { buildFolder, installedOllama, programIn, recordBuild, recordedBuild, requireOllama } from "./ollama.ts";
import { readReceipt } from "./receipt.ts";
import { stopServer } from "./server.ts";

export interface InstallOptions extends Job {
  /** Try the official release even though the fallback is installed. */
  upgrade?: boolean;
  /** Install afresh, although the files seem to be there. */
  again?: boolean;
  /** Asked before falling back. */
  agree?: (question: string) => Promise<boolean>;
}

export function ollamaArtifact(platform = PLATFORM): Artifact {
  return releaseArtifact(pins().ollama, loadSettings().mirrors.ollama, platform);
}

/** conda-forge's pinned build for this platform, if there is one. */
export function fallbackBuild(): { build: OllamaBuild; spec: string } | undefined {
  const pin = pins().ollama.conda[PLATFORM];
  if (!pin) return undefined;
  const { version, sha256 } = pin;
  return {
    build: { version, source: "conda-forge", sha256, insteadOf: ollamaArtifact().sha256 },
    spec: `ollama=${version}=${pin.build}[sha256=${sha256}]`,
  };
}

function hasNvidiaDriver(): boolean {
  const traces = ["/proc/driver/nvidia", "/dev/nvidiactl", "/dev/nvhost-ctrl", "/usr/lib/wsl/lib/libcuda.so.1"];
  return (
    [...traces, join(env.SystemRoot ?? "/", "System32", "nvcuda.dll")].some(existsSync) || !!findProgram("nvidia-smi")
  );
}

/** CUDA is most of the archive, and of no use without NVIDIA's driver. */
const isCuda = (path: string) => /(^|\/)lib\/ollama\/(mlx_)?cuda_/.test(path);

export function withOllama<T>(work: () => Promise<T>, job: Job): Promise<T> {
  return withLock(runtimePath("ollama"), work, job);
}

/** Makes an installed build the one in use, and removes the one that it replaces. Models are not touched. */
export async function switchTo(build: OllamaBuild): Promise<InstalledOllama> {
  const folder = buildFolder(build);
  if (!programIn(folder)) throw new SatyrnError(`${folder} holds no ollama program.`, "Correct the pin in pins.toml.");
  const before = recordedBuild();
  if (before && buildFolder(before) !== folder) await stopServer();
  if (JSON.stringify(before) !== JSON.stringify(build)) recordBuild(build);
  for (const entry of readdirSync(runtimePath("ollama"), { withFileTypes: true })) {
    const old = runtimePath("ollama", entry.name);
    if (!entry.isDirectory() || old === folder) continue;
    const origin = readReceipt(old)?.origin;
    if (origin && "artifact" in origin && origin.artifact.sha256 !== build.sha256) {
      rmSync(downloadPath(origin.artifact), { force: true });
    }
    rmSync(old, { recursive: true, force: true });
  }
  return requireOllama();
}

async function installOfficial(options: InstallOptions): Promise<InstalledOllama> {
  const artifact = ollamaArtifact();
  const [{ version }, { sha256 }] = [pins().ollama, artifact];
  const recorded = recordedBuild();
  // A driver that comes later brings CUDA in. One that goes missing for a while does not take it away.
  const hadCuda = recorded?.source === "official" && !recorded.withoutCuda;
  const build: OllamaBuild = { version, source: "official", sha256, withoutCuda: !hadCuda && !hasNvidiaDriver() };
  const folder = buildFolder(build);
  const again = options.again || (recorded?.withoutCuda && !build.withoutCuda);
  if (again) await stopServer();
  if (again || !readReceipt(folder)) options.progress?.note(`Installing Ollama ${version}`);
  await installArtifact(artifact, folder, { ...options, again, skip: build.withoutCuda ? isCuda : undefined });
  return switchTo(build);
}

async function install(options: InstallOptions): Promise<InstalledOllama> {
  const { progress, signal, agree } = options;
  const fallback = fallbackBuild();
  const installFallback = async ({ build, spec }: NonNullable<typeof fallback>) => {
    const again = options.again || !programIn(buildFolder(build));
    if (again) await stopServer();
    await installFromConda(spec, buildFolder(build), progress, { signal, again });
    return switchTo(build);
  };
  const recorded = recordedBuild();
  const settled = recorded?.sha256 === fallback?.build.sha256 && recorded?.insteadOf === fallback?.build.insteadOf;
  if (fallback && settled && !options.upgrade) return installFallback(fallback);
  try {
    return await installOfficial(options);
  } catch (error) {
    // A working official build is never given up for an older one.
    if (!(error instanceof UnreachableError) || !fallback || installedOllama()?.source === "official") throw error;
    if (options.again) throw error;
    if (!condaClient() && !installedOllama()) {
      throw new SatyrnError(error.message, `${error.hint} Or put micromamba on PATH, to use conda-forge's build.`);
    }
    const other = `conda-forge's Ollama ${fallback.build.version}, which is older and uses no GPU`;
    progress?.note(error.message);
    if (agree && !(await agree(`Use ${other}?`))) throw error;
    progress?.note(`Falling back to ${other}.`);
    return installFallback(fallback);
  }
}

/** Installs the pinned Ollama, or the fallback when the release is out of reach. With either in place it is quick. */
export function installOllama(options: InstallOptions = {}): Promise<InstalledOllama> {
  return withOllama(() => install(options), options);
}
