import { readdirSync, readFileSync, renameSync, rmSync, statSync } from "node:fs";
import { writeAtomic } from "../../base/files.ts";
import type { CatalogEntry, Conversion } from "../../config/catalog.ts";
import type { PinnedRepository } from "../../config/model-pins.ts";
import { configPath } from "../../config/paths.ts";
import type { Job } from "../job.ts";
import { ensureServer } from "../server.ts";
import { fetchBlobs } from "./blobs.ts";
import { createModel } from "./create.ts";
import { correctHeader } from "./gguf.ts";
import { type Manifest, sha256Of, weightsOf } from "./manifest.ts";
import { conversionBytes } from "./needs.ts";
import { huggingFaceRoot } from "./registry.ts";
import { blobPath, leftovers, removeTag, storePath } from "./store.ts";

const DRAFT = "satyrn-import";

/** Stores `config.json` with the keys that the converter needs changed, and returns the copy's hash. */
function amendConfig(sha256: string, changes: Conversion["config"]): string {
  const text = JSON.stringify({ ...JSON.parse(readFileSync(blobPath(sha256), "utf8")), ...changes });
  writeAtomic(blobPath(sha256Of(text)), text);
  return sha256Of(text);
}

async function corrected(draft: Manifest, recipe: Conversion, signal?: AbortSignal): Promise<string> {
  const weights = weightsOf(draft)?.sha256 ?? "";
  if (!recipe.architecture && !recipe.metadata) return weights;
  const aside = storePath("blobs", "corrected.part");
  const sha256 = await correctHeader(blobPath(weights), aside, recipe, signal);
  renameSync(aside, blobPath(sha256));
  return sha256;
}

/** Removes all that conversions have made since `began`, those that were killed included, but `keep`. */
function tidy(began: number, keep: readonly string[]): void {
  removeTag(DRAFT);
  for (const file of leftovers()) {
    if (file.modified >= began && !keep.includes(file.path)) rmSync(file.path, { force: true });
  }
  for (const name of readdirSync(storePath())) {
    if (name.startsWith("ollama-safetensors")) rmSync(storePath(name), { recursive: true, force: true });
  }
}

/** Makes the model from converted weights in the store, with its template and sampling. */
export async function dressWeights(entry: CatalogEntry, weights: string, job: Job): Promise<Manifest> {
  const { template: file, stop } = entry.convert ?? {};
  const template = file && readFileSync(configPath("templates", file), "utf8");
  const recipe = {
    model: entry.name,
    files: { "model.gguf": weights },
    template,
    parameters: { ...entry.sampling, stop },
  };
  return createModel((await ensureServer(job)).url, recipe, job.signal);
}

/** Builds a catalog model from its publisher's pinned files on Hugging Face. */
export async function convertModel(entry: CatalogEntry, pin: PinnedRepository, options: Job): Promise<Manifest> {
  const { progress, signal } = options;
  const recipe = entry.convert ?? {};
  const root = `${huggingFaceRoot()}/${pin.repository}/resolve/${pin.revision}`;
  const sources = pin.files.map((file) => ({ ...file, urls: [`${root}/${file.name}`] }));
  await fetchBlobs(entry.name, sources, options, conversionBytes(entry));

  const paths = sources.map((file) => blobPath(file.sha256));
  const began = Math.min(...paths.map((path) => statSync(path).mtimeMs));
  const files = Object.fromEntries(sources.map((file) => [file.name, file.sha256]));
  const { url } = await ensureServer(options);
  let finished = false;
  try {
    if (recipe.config) files["config.json"] = amendConfig(files["config.json"] ?? "", recipe.config);
    progress?.note(`Converting ${entry.name}; this can take a few minutes.`);
    const draft = await createModel(url, { model: DRAFT, files, quantize: recipe.quantize }, signal);
    const weights = await corrected(draft, recipe, signal);
    const manifest = await dressWeights(entry, weights, options);
    finished = true;
    return manifest;
  } finally {
    tidy(began, finished ? [] : paths);
  }
}
