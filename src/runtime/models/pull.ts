import { readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { SatyrnError, UsageError } from "../../base/errors.ts";
import { isAtLeast } from "../../base/version.ts";
import { type CatalogEntry, findEntry } from "../../config/catalog.ts";
import { modelPins } from "../../config/model-pins.ts";
import type { Job } from "../job.ts";
import { fetchBlobs, type RemoteBlob } from "./blobs.ts";
import { borrowManifest } from "./borrow.ts";
import { convertModel } from "./convert.ts";
import { ollamaVersion } from "./here.ts";
import { type Blob, type Manifest, parseManifest, sha256Of, weightsOf } from "./manifest.ts";
import { formatName, parseName, shortName } from "./names.ts";
import { obstacleTo } from "./needs.ts";
import { blobUrl, fetchManifest } from "./registry.ts";
import { createFromBlob, describeRemote, isRemoteFile, nameOfFile, storeLocal, storeRemote } from "./single-file.ts";
import * as store from "./store.ts";
import { forgetWindows } from "./window.ts";

export interface PullOptions extends Job {
  /** The digest to accept for a tag that has moved. */
  accept?: string;
  /** Asks the person; without one the answer is no. */
  confirm?(question: string): Promise<boolean>;
  /** The name for a model that is pulled from a file. */
  as?: string;
}

type Pulled = Pick<store.Receipt, "source" | "from"> & { manifest: Manifest };

/** The manifests that a tag may have: the one that it had when it was pulled, and those in pins.toml. */
export function pinsOf(name: string): string[] {
  const receipt = store.readReceipt(name);
  const shipped = modelPins().models[findEntry(name)?.name ?? ""] ?? [];
  return receipt?.source === "registry" ? [sha256Of(receipt.manifest), ...shipped] : shipped;
}

/** Lets `found` pass when it is pinned, when nothing is, or when the person accepts it. */
export async function checkPin(
  name: string,
  pinned: readonly string[],
  found: string,
  options: PullOptions,
): Promise<void> {
  if (pinned.length === 0 || pinned.includes(found)) return;
  if (options.accept?.toLowerCase().replace(/^sha256:/, "") === found) return;
  const moved = `${shortName(name)} has changed upstream since it was pinned.\n  pinned ${pinned[0]}\n  now    ${found}`;
  if (await options.confirm?.(`${moved}\nAccept the new one?`)) return;
  throw new SatyrnError(moved, `To accept and record it, run this again with: --accept-digest ${found}`);
}

export function registryBlobs(name: string, blobs: readonly Blob[]): RemoteBlob[] {
  return blobs.map((blob) => ({
    ...blob,
    name: blob.kind === "model" ? shortName(name) : `${shortName(name)} (${blob.kind})`,
    urls: [blobUrl(parseName(name), blob.sha256)],
  }));
}

/** A registry's model names the oldest Ollama that runs it in its small config blob. */
function checkRequirement(name: string, configBlob: string): void {
  const needed = /"requires"\s*:\s*"v?([\d.]+)/.exec(readFileSync(store.blobPath(configBlob), "utf8"))?.[1];
  if (needed && !isAtLeast(ollamaVersion(), needed)) throw cannotRun(name, `needs Ollama ${needed}`);
}

export function checkRunnable(entry: CatalogEntry, installed: boolean): void {
  const obstacle = obstacleTo(entry, ollamaVersion(), installed);
  if (obstacle) throw cannotRun(entry.name, obstacle);
}

function cannotRun(name: string, obstacle: string): SatyrnError {
  return new SatyrnError(
    `${shortName(name)} ${obstacle}, and satyrn's is ${ollamaVersion()}.`,
    "Run satyrn models to see what this build can run.",
  );
}

async function fromRegistry(name: string, options: PullOptions): Promise<Pulled> {
  const pinned = pinsOf(name);
  const borrowed = store.readReceipt(name) || options.accept ? undefined : borrowManifest(pinned);
  const manifest = borrowed ?? (await fetchManifest(parseName(name), pinned, options.signal));
  await checkPin(name, pinned, manifest.sha256, options);
  if (!weightsOf(manifest)) {
    throw new SatyrnError(`${shortName(name)} has no GGUF weights.`, "Pull a GGUF build, such as a -q4_K_M tag.");
  }
  const blobs = registryBlobs(name, manifest.blobs);
  const [config, layers] = [blobs.slice(0, 1), blobs.slice(1)];
  await fetchBlobs(shortName(name), config, options);
  checkRequirement(name, config[0]?.sha256 ?? "");
  await fetchBlobs(shortName(name), layers, options);
  return { source: "registry", manifest };
}

export async function fromCatalog(name: string, entry: CatalogEntry, options: PullOptions): Promise<Pulled> {
  checkRunnable(entry, false);
  const pin = modelPins().huggingface[entry.name];
  if (!pin) return fromRegistry(name, options);
  return { source: "converted", manifest: await convertModel(entry, pin, options) };
}

async function fromFile(name: string, source: string, options: PullOptions): Promise<Pulled> {
  const receipt = store.readReceipt(name);
  const from = isRemoteFile(source) ? source : resolve(source);
  if (store.findInstalled(name) ? receipt?.from !== from : findEntry(name)) {
    throw new SatyrnError(`Another model has the name ${shortName(name)}.`, "Give this one another with --as NAME.");
  }
  let sha256: string;
  if (isRemoteFile(source)) {
    const file = await describeRemote(source, options.signal);
    const pinned = parseManifest(receipt?.manifest ?? "")?.blobs.filter((blob) => blob.kind === "model") ?? [];
    await checkPin(
      name,
      pinned.map((blob) => blob.sha256),
      file.sha256,
      options,
    );
    sha256 = await storeRemote(source, file, options);
  } else sha256 = await storeLocal(from, options);
  return { source: "gguf", from, manifest: await createFromBlob(name, sha256, options) };
}

function isLocalFile(source: string): boolean {
  if (statSync(source, { throwIfNoEntry: false })?.isFile()) return !findEntry(source);
  if (/\.gguf$/i.test(source)) throw new SatyrnError(`There is no file at ${source}.`, "Check the path.");
  return false;
}

/** Records what was installed, and frees what only the build before it used. */
export function install(name: string, pulled: Pulled, before: Manifest | undefined): void {
  store.commit({ name, ...pulled, manifest: pulled.manifest.text });
  if (!before || before.sha256 === pulled.manifest.sha256) return;
  store.dropUnused(before.blobs);
  forgetWindows(name);
}

/** Installs a catalog model, any registry's tag, or a GGUF on Hugging Face or on disk. Every file of it is hashed. */
export async function pullModel(source: string, options: PullOptions = {}): Promise<store.InstalledModel> {
  const isFile = isRemoteFile(source) || isLocalFile(source);
  if (options.as && !isFile)
    throw new UsageError("--as names a model that is pulled from a .gguf file.", "Leave it out.");
  const entry = isFile ? undefined : findEntry(source);
  const name = formatName(parseName(isFile ? (options.as ?? nameOfFile(source)) : (entry?.name ?? source)));
  return store.withStore(options, async () => {
    const before = store.findInstalled(name);
    // A conversion has no upstream that could have moved, and takes minutes.
    if (entry?.convert && before && store.isComplete(before)) return before;
    let pulled: Pulled;
    if (isFile) pulled = await fromFile(name, source, options);
    else pulled = entry ? await fromCatalog(name, entry, options) : await fromRegistry(name, options);
    install(name, pulled, before?.manifest);
    return store.requireComplete(name);
  });
}
