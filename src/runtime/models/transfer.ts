import { existsSync, mkdirSync, readFileSync, renameSync } from "node:fs";
import { join, relative } from "node:path";
import { SatyrnError } from "../../base/errors.ts";
import { readRecord } from "../../base/files.ts";
import { findEntry } from "../../config/catalog.ts";
import { runtimePath } from "../../config/paths.ts";
import { checksumError } from "../download.ts";
import { hashFile } from "../hash.ts";
import { type Manifest, sha256Of } from "./manifest.ts";
import { checkPin, install, type PullOptions, pinsOf } from "./pull.ts";
import * as store from "./store.ts";

const COPY_AGAIN = "Copy the bundle again, or make a new one.";

/** Every file that another .runtime needs in order to hold the model, by its path within this one. */
export function modelFiles(name: string): { path: string; sha256: string; bytes: number }[] {
  const model = store.requireComplete(name);
  // The manifest is a blob too where the tag's file is a list.
  const records = [model.path, store.blobPath(model.manifest.sha256), store.receiptPath(model.name)]
    .filter((path) => existsSync(path))
    .map((path) => ({ path, text: readFileSync(path, "utf8") }))
    .map(({ path, text }) => ({ path, sha256: sha256Of(text), bytes: Buffer.byteLength(text) }));
  const blobs = model.manifest.blobs.map(({ sha256, bytes }) => ({ path: store.blobPath(sha256), sha256, bytes }));
  return [...records, ...blobs].map((file) => ({ ...file, path: relative(runtimePath(), file.path) }));
}

/** Hashes a model's blobs in the store at `from`, and moves them here. `moved` holds those that are here already. */
async function moveBlobs(name: string, manifest: Manifest, from: string, moved: Set<string>, options: PullOptions) {
  mkdirSync(store.storePath("blobs"), { recursive: true });
  for (const { sha256, kind } of manifest.blobs) {
    if (moved.has(sha256)) continue;
    const path = store.blobPath(sha256, from);
    if (!existsSync(path)) throw new SatyrnError(`The bundle lacks a file of ${name} (${kind}).`, COPY_AGAIN);
    const found = await hashFile(path, { ...options, name });
    if (found !== sha256) throw checksumError(`${name} (${kind})`, sha256, found, COPY_AGAIN);
    renameSync(path, store.blobPath(sha256));
    moved.add(sha256);
  }
}

/** Installs the models in a folder of `modelFiles`, with the checks of a pull. Returns their names, chat models first. */
export function adoptModels(folder: string, options: PullOptions): Promise<string[]> {
  const from = join(folder, relative(runtimePath(), store.storePath()));
  return store.withStore(options, async () => {
    const models = store.installedModels(from);
    const moved = new Set<string>();
    for (const { name, manifest } of models) {
      if (!manifest) throw new SatyrnError(`The bundle's manifest of ${name} is damaged.`, COPY_AGAIN);
      await checkPin(name, pinsOf(name), manifest.sha256, options);
      await moveBlobs(name, manifest, from, moved, options);
      const receipt = readRecord<store.Receipt>(store.receiptPath(name, folder));
      const origin = { source: receipt?.source ?? "registry", from: receipt?.from };
      install(name, { ...origin, manifest }, store.findInstalled(name)?.manifest);
    }
    const embeds = (name: string) => Number(findEntry(name)?.embedding !== undefined);
    return models.map((model) => model.name).sort((a, b) => embeds(a) - embeds(b));
  });
}
