import { constants, mkdirSync, renameSync, rmSync } from "node:fs";
import { copyFile } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { codeOf } from "../../base/errors.ts";
import { env } from "../../config/env.ts";
import { hashFile } from "../hash.ts";
import type { Job } from "../job.ts";
import type { Blob, Manifest } from "./manifest.ts";
import { blobPath, hasBlob, storedBuilds, storePath } from "./store.ts";

/** Where an Ollama of the user's own keeps its models: as they set it, for one user, and as a Linux service. */
function ownStores(): string[] {
  const places = [env.OLLAMA_MODELS, join(homedir(), ".ollama", "models"), "/usr/share/ollama/.ollama/models"];
  return places.flatMap((place) => (place && resolve(place) !== storePath() ? resolve(place) : []));
}

/** What `look` finds in each of those stores. One that satyrn may not read is only a saving missed. */
function search<T>(look: (store: string) => T[]): T[] {
  return ownStores().flatMap((store) => {
    try {
      return look(store);
    } catch {
      return [];
    }
  });
}

/** A pinned manifest that the user's own Ollama holds, so that the registry need not be asked. */
export function borrowManifest(pinned: readonly string[]): Manifest | undefined {
  return search(storedBuilds).find(({ manifest }) => pinned.includes(manifest.sha256))?.manifest;
}

/**
 * Copies a file into the store and returns its hash. It is not kept when that differs from `expected`.
 * It is a copy or a clone and never a link, so that neither side can damage the other.
 */
export async function copyIn(from: string, job: Job, expected?: string): Promise<string> {
  const aside = storePath("blobs", "copy.part");
  mkdirSync(dirname(aside), { recursive: true });
  try {
    rmSync(aside, { force: true });
    await copyFile(from, aside, constants.COPYFILE_FICLONE);
    const sha256 = await hashFile(aside, { ...job, name: basename(from) });
    if (sha256 === (expected ?? sha256)) renameSync(aside, blobPath(sha256));
    return sha256;
  } finally {
    rmSync(aside, { force: true });
  }
}

/** Takes a blob from the user's own Ollama if it has a sound one. That store is only read. */
export async function borrowBlob(blob: Pick<Blob, "sha256" | "bytes">, job: Job): Promise<boolean> {
  for (const store of search((place) => (hasBlob(blob, place) ? [place] : []))) {
    try {
      if ((await copyIn(blobPath(blob.sha256, store), job, blob.sha256)) === blob.sha256) return true;
      job.progress?.note(`${blobPath(blob.sha256, store)} is damaged, so it is not reused.`);
    } catch (error) {
      if (codeOf(error) !== "EACCES" && codeOf(error) !== "EPERM") throw error;
    }
  }
  return false;
}
