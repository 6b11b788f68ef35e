import { existsSync, mkdirSync, renameSync, rmSync, statSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { codeOf, messageOf, SatyrnError } from "../../base/errors.ts";
import { withLock } from "../../base/lock.ts";
import { runtimePath } from "../../config/paths.ts";
import { PLATFORM, pins } from "../../config/pins.ts";
import { unpack } from "../archive.ts";
import { downloadPath, installArtifact } from "../artifact.ts";
import { requireDisk } from "../disk.ts";
import { checksumError } from "../download.ts";
import { hashFile } from "../hash.ts";
import type { Job } from "../job.ts";
import type { PullOptions } from "../models/pull.ts";
import { adoptModels } from "../models/transfer.ts";
import { buildFolder, installedOllama } from "../ollama.ts";
import { fallbackBuild, installOllama, ollamaArtifact, switchTo, withOllama } from "../ollama-install.ts";
import { writeReceipt } from "../receipt.ts";
import { type Contents, readContents } from "./contents.ts";

const COPY_AGAIN = "Copy the bundle again, or make a new one.";

function checkPinned(path: string, { platform, ollama }: Contents): void {
  const pinned =
    ollama.source === "official"
      ? ollama.archive.sha256 === ollamaArtifact().sha256 && ollama.archive.name === ollamaArtifact().name
      : ollama.sha256 === fallbackBuild()?.build.sha256;
  if (pinned) return;
  throw new SatyrnError(
    `${path} holds Ollama ${ollama.version} for ${platform}, which is not the pinned ${pins().ollama.version} for ${PLATFORM}.`,
    `Make it with this version of satyrn: satyrn bundle --platform ${PLATFORM}`,
  );
}

async function installFallback(archive: Contents["ollama"]["archive"], job: Job): Promise<void> {
  const fallback = fallbackBuild();
  if (fallback && !installedOllama()) {
    const folder = buildFolder(fallback.build);
    job.progress?.note("This bundle holds conda-forge's build, which is checked only against the bundle's own hash.");
    await installArtifact({ ...archive, urls: [] }, folder, job);
    await writeReceipt(folder, { conda: fallback.spec }, job);
    await switchTo(fallback.build);
  }
  rmSync(downloadPath(archive));
}

async function adoptOllama({ archive, source }: Contents["ollama"], folder: string, job: Job): Promise<void> {
  const kept = downloadPath(archive);
  const file = join(folder, relative(runtimePath(), kept));
  if (!existsSync(file)) throw new SatyrnError(`The bundle lacks ${archive.name}.`, COPY_AGAIN);
  const found = await hashFile(file, job);
  if (found !== archive.sha256) throw checksumError(archive.name, archive.sha256, found, COPY_AGAIN);
  mkdirSync(dirname(kept), { recursive: true });
  renameSync(file, kept);
  if (source === "official") await installOllama({ ...job, upgrade: true });
  else await withOllama(() => installFallback(archive, job), job);
}

/** Installs a bundle's Ollama and, if wanted, its models, without the network. Returns the models' names. */
export async function installBundle(path: string, options: PullOptions & { models: boolean }): Promise<string[]> {
  const contents = await readContents(path);
  checkPinned(path, contents);
  if (statSync(path).size < contents.bytes) throw new SatyrnError(`${path} is cut short.`, COPY_AGAIN);
  const folder = runtimePath("bundle");
  const clear = () => rmSync(folder, { recursive: true, force: true });
  const work = async () => {
    clear();
    requireDisk(folder, contents.bytes, "The bundle");
    await unpack(path, folder, { ...options, format: "tar" }).catch((cause) => {
      if (!codeOf(cause)?.startsWith("TAR_")) throw cause;
      throw new SatyrnError(`${path} is damaged: ${messageOf(cause)}`, COPY_AGAIN, { cause });
    });
    await adoptOllama(contents.ollama, folder, options);
    return options.models ? adoptModels(folder, options) : [];
  };
  return withLock(folder, () => work().finally(clear), options);
}
