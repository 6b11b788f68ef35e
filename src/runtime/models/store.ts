import { existsSync, readdirSync, rmSync, statSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { SatyrnError } from "../../base/errors.ts";
import { readRecord, readText, writeAtomic, writeRecord } from "../../base/files.ts";
import { withLock } from "../../base/lock.ts";
import { nearest } from "../../base/text.ts";
import { catalog, findEntry, nameKey } from "../../config/catalog.ts";
import { runtimePath } from "../../config/paths.ts";
import type { Job } from "../job.ts";
import { type Blob, listedBuilds, type Manifest, parseManifest, sha256Of, totalBytes } from "./manifest.ts";
import { formatName, LIBRARY_HOST, parseName, shortName } from "./names.ts";

export interface InstalledModel {
  /** As the server lists it. */
  name: string;
  bytes: number;
  /** The manifest's file. */
  path: string;
  /** Undefined when that file is damaged. */
  manifest: Manifest | undefined;
}

/** What satyrn installed under a name: the pin for later pulls, and the way to repair it. */
export interface Receipt {
  name: string;
  /** A registry's tag, a publisher's files that were converted, or one GGUF at the path or URL `from`. */
  source: "registry" | "converted" | "gguf";
  from?: string;
  manifest: string;
}

/** Ollama 0.40 writes the first tree, where the library's host has another name, and still reads the second. */
const TREES = ["manifests-v2", "manifests"];
const V2_LIBRARY_HOST = "ollama.com";

export function storePath(...parts: string[]): string {
  return runtimePath("models", ...parts);
}

export function blobPath(sha256: string, store = storePath()): string {
  return join(store, "blobs", `sha256-${sha256}`);
}

/** Whether a file of the right length is there. Only hashing tells that it is sound. */
export function hasBlob(blob: Pick<Blob, "sha256" | "bytes">, store = storePath()): boolean {
  return statSync(blobPath(blob.sha256, store), { throwIfNoEntry: false })?.size === blob.bytes;
}

export function withStore<T>(job: Job, work: () => T | Promise<T>): Promise<T> {
  return withLock(storePath(), work, job);
}

function filesUnder(folder: string): string[] {
  if (!existsSync(folder)) return [];
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((file) => !file.isDirectory() && !file.name.startsWith("."))
    .map((file) => join(file.parentPath, file.name));
}

/** The manifests that a tag's file stands for: itself, or the builds in its list that the store has. */
function buildsAt(path: string, store: string): Manifest[] {
  const text = readText(path) ?? "";
  const texts = [text, ...listedBuilds(text).map((sha256) => readText(blobPath(sha256, store)) ?? "")];
  return texts.flatMap((candidate) => parseManifest(candidate) ?? []);
}

function tagFiles(store: string): { name: string; path: string }[] {
  return TREES.flatMap((tree) =>
    filesUnder(join(store, tree)).flatMap((path) => {
      const [host, namespace, model, tag, ...more] = relative(join(store, tree), path).split(sep);
      if (!host || !namespace || !model || !tag || more.length > 0) return [];
      return {
        name: formatName({ host: host === V2_LIBRARY_HOST ? LIBRARY_HOST : host, namespace, model, tag }),
        path,
      };
    }),
  );
}

/** Every build that a store holds, with the name that it has there. */
export function storedBuilds(store = storePath()): { name: string; manifest: Manifest }[] {
  return tagFiles(store).flatMap(({ name, path }) => buildsAt(path, store).map((manifest) => ({ name, manifest })));
}

export function installedModels(store = storePath()): InstalledModel[] {
  const models = new Map<string, InstalledModel>();
  for (const { name, path } of tagFiles(store)) {
    if (models.has(nameKey(name))) continue;
    const [manifest] = buildsAt(path, store);
    models.set(nameKey(name), { name, path, manifest, bytes: totalBytes(manifest?.blobs ?? []) });
  }
  return [...models.values()].sort((a, b) => (a.name.toLowerCase() < b.name.toLowerCase() ? -1 : 1));
}

/** The model of that name, or of the catalog entry that the name is short for. */
export function findInstalled(name: string, models = installedModels()): InstalledModel | undefined {
  const named = (wanted: string) => models.find((model) => nameKey(model.name) === nameKey(wanted));
  return named(name) ?? named(findEntry(name)?.name ?? name);
}

export function isComplete(model: InstalledModel): model is InstalledModel & { manifest: Manifest } {
  return model.manifest?.blobs.every((blob) => hasBlob(blob)) ?? false;
}

/** The catalog's or an installed model's name that `name` is likely a mistyping of. */
export function nearestModel(name: string): string | undefined {
  const known = catalog().flatMap((entry) => [entry.name, ...entry.aliases]);
  const names = [...installedModels().map((model) => shortName(model.name)), ...known];
  return names.find((each) => each.startsWith(`${name.toLowerCase()}:`)) ?? nearest(name, names);
}

export function notInstalled(name: string): SatyrnError {
  const near = findEntry(name) ? undefined : nearestModel(name);
  const hint = near ? `Did you mean "${near}"? If not, run` : "Run";
  return new SatyrnError(`The model ${name} is not installed.`, `${hint}: satyrn pull ${name}`);
}

/** An installed model whose files are all there. Ollama's own error for a missing one is "does not support chat". */
export function requireComplete(name: string): InstalledModel & { manifest: Manifest } {
  const model = findInstalled(name);
  if (!model) throw notInstalled(name);
  if (isComplete(model)) return model;
  throw new SatyrnError(`Files of ${shortName(model.name)} are missing or cut short.`, "Run: satyrn verify --repair");
}

export function receiptPath(name: string, runtime = runtimePath()): string {
  return join(runtime, "receipts", `${encodeURIComponent(nameKey(name))}.json`);
}

export function readReceipt(name: string): Receipt | undefined {
  return readRecord<Receipt>(receiptPath(name));
}

export function allReceipts(): Receipt[] {
  return filesUnder(runtimePath("receipts"))
    .filter((path) => path.endsWith(".json"))
    .flatMap((path) => readRecord<Receipt>(path) ?? []);
}

export function removeTag(name: string): void {
  for (const file of tagFiles(storePath())) {
    if (nameKey(file.name) === nameKey(name)) rmSync(file.path);
  }
}

/** Makes a model whose blobs are in place visible to the server. The receipt goes first, so that a kill is repairable. */
export function commit(receipt: Receipt): void {
  const { host, namespace, model, tag } = parseName(receipt.name);
  writeRecord(receiptPath(receipt.name), receipt);
  removeTag(receipt.name);
  writeAtomic(storePath("manifests", host, namespace, model, tag), receipt.manifest);
}

/** Files in the blob folder that no model uses, such as interrupted downloads. */
export function leftovers(): { path: string; bytes: number; modified: number }[] {
  const manifests = [
    ...storedBuilds().map((build) => build.manifest),
    ...allReceipts().flatMap((receipt) => parseManifest(receipt.manifest) ?? []),
  ];
  // Ollama 0.40 keeps manifests and their lists among the blobs.
  const tags = tagFiles(storePath()).map(({ path }) => sha256Of(readText(path) ?? ""));
  const used = new Set(
    [...tags, ...manifests.flatMap((manifest) => [manifest, ...manifest.blobs].map((part) => part.sha256))].map(
      (sha256) => blobPath(sha256),
    ),
  );
  return filesUnder(storePath("blobs")).flatMap((path) => {
    const stats = used.has(path) ? undefined : statSync(path, { throwIfNoEntry: false });
    return stats ? { path, bytes: stats.size, modified: stats.mtimeMs } : [];
  });
}

/** Deletes those of `blobs` that no model uses, and returns the bytes freed. */
export function dropUnused(blobs: readonly { sha256: string }[]): number {
  const paths = new Set(blobs.map((blob) => blobPath(blob.sha256)));
  const unused = leftovers().filter((file) => paths.has(file.path));
  for (const file of unused) rmSync(file.path, { force: true });
  return totalBytes(unused);
}
