import { createWriteStream, existsSync, mkdirSync, readdirSync, renameSync, rmSync, statSync } from "node:fs";
import { basename, dirname, relative } from "node:path";
import { pipeline } from "node:stream/promises";
import { SatyrnError } from "../../base/errors.ts";
import { writeRecord } from "../../base/files.ts";
import { withLock } from "../../base/lock.ts";
import { runtimePath } from "../../config/paths.ts";
import { PLATFORM, pins } from "../../config/pins.ts";
import { downloadPath, fetchArtifact, UnreachableError } from "../artifact.ts";
import { requireDisk } from "../disk.ts";
import { hashFile } from "../hash.ts";
import type { Job } from "../job.ts";
import { modelFiles } from "../models/transfer.ts";
import { type InstalledOllama, installedOllama } from "../ollama.ts";
import { ollamaArtifact } from "../ollama-install.ts";
import { damagedFiles, readReceipt } from "../receipt.ts";
import { CONTENTS, type Contents } from "./contents.ts";

const damaged = (what: string) => new SatyrnError(`${what} is damaged.`, "Run: satyrn verify --repair");

/** Conda's build has no single archive, so its installed folder is packed as one. */
async function packFallback({ folder, version, source, sha256 }: InstalledOllama, job: Job) {
  const receipt = readReceipt(folder);
  if (!receipt || (await damagedFiles(folder, receipt, job)).length > 0) throw damaged(folder);
  const file = runtimePath("downloads", "ollama-conda.tgz");
  mkdirSync(dirname(file), { recursive: true });
  const { create } = await import("tar");
  await create({ file, cwd: folder, gzip: { level: 1 }, portable: true }, readdirSync(folder));
  const archive = { name: basename(file), sha256: await hashFile(file, job) };
  renameSync(file, downloadPath(archive));
  return { version, source, sha256, archive };
}

async function ollamaFor(platform: string, job: Job): Promise<Contents["ollama"]> {
  const artifact = ollamaArtifact(platform);
  const { name, sha256 } = artifact;
  try {
    await fetchArtifact(artifact, job);
    return { version: pins().ollama.version, source: "official", sha256, archive: { name, sha256 } };
  } catch (error) {
    const installed = installedOllama();
    if (!(error instanceof UnreachableError) || platform !== PLATFORM || installed?.source !== "conda-forge")
      throw error;
    job.progress?.note(`${error.message} Packing the installed conda-forge build, ${installed.version}, instead.`);
    return packFallback(installed, job);
  }
}

async function soundModelFiles(models: readonly string[], job: Job): Promise<string[]> {
  const files = new Map(models.flatMap((name) => modelFiles(name)).map(({ path, sha256 }) => [path, sha256]));
  for (const [path, sha256] of files) {
    const file = runtimePath(path);
    if (!existsSync(file) || (await hashFile(file, job)) !== sha256) throw damaged(file);
  }
  return [...files.keys()];
}

async function pack(file: string, paths: string[], bytes: number, { progress, signal }: Job): Promise<void> {
  const { create } = await import("tar");
  const part = `${file}.part`;
  const output = createWriteStream(part);
  const bar = progress?.bytes(`Writing ${basename(file)}`, bytes);
  output.on("drain", () => bar?.update(output.bytesWritten));
  try {
    const options = { cwd: runtimePath(), follow: true, portable: true, strict: true, maxReadSize: 2 ** 20, jobs: 1 };
    await pipeline(create(options, paths), output, { signal });
    renameSync(part, file);
  } finally {
    bar?.end();
    rmSync(part, { force: true });
  }
}

/** Writes one file with the pinned Ollama for `platform` and the installed `models`, all hashed first. */
export function writeBundle(file: string, platform: string, models: string[], job: Job): Promise<Contents> {
  const work = async () => {
    const files = await soundModelFiles(models, job);
    const ollama = await ollamaFor(platform, job);
    files.unshift(relative(runtimePath(), downloadPath(ollama.archive)));
    try {
      const bytes = files.reduce((total, path) => total + statSync(runtimePath(path)).size, 0);
      const contents = { platform, ollama, models, bytes };
      requireDisk(dirname(file), bytes, "The bundle");
      writeRecord(runtimePath(CONTENTS), contents);
      await pack(file, [CONTENTS, ...files], bytes, job);
      return contents;
    } finally {
      rmSync(runtimePath(CONTENTS), { force: true });
      if (ollama.source !== "official") rmSync(downloadPath(ollama.archive));
    }
  };
  return withLock(runtimePath("bundle"), work, job);
}
