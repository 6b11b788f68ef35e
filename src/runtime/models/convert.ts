import { existsSync, readdirSync, readFileSync, renameSync, rmSync, statSync } from "node:fs";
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
import { blobPath, dropUnused, leftovers, removeTag, storePath } from "./store.ts";

const DRAFT = "satyrn-import";
const MARK = "converting";

/** Stores `config.json` with the keys that the converter needs changed, and returns the copy's hash. */
function amendConfig(sha256: string, changes: Conversion["config"]): string {
  const text = JSON.stringify({ ...JSON.parse(readFileSync(blobPath(sha256), "utf8")), ...changes });
  writeAtomic(blobPath(sha256Of(text)), text);
  return sha256Of(text);
}

async function corrected(draft: Manifest, recipe: Conversion, signal?: AbortSignal): Promise<string> {
  const weights = weightsOf(draft)?.sha256 ?? "";
  if (!recipe.architecture && !recipe.metadata) return weights;
  const aside = storePath("blobs", "corrected");
  const sha256 = await correctHeader(blobPath(weights), aside, recipe, signal);
  renameSync(aside, blobPath(sha256));
  return sha256;
}

/** Marks the start of a conversion. The mark outlives a kill, so that the next one clears up after both. */
function markStart(): void {
  if (!existsSync(storePath(MARK))) writeAtomic(storePath(MARK), "");
}

/** Removes what conversions have made since the mark, but `sources` and other models' half-finished downloads. */
function tidy(sources: readonly string[]): void {
  const began = statSync(storePath(MARK)).mtimeMs;
  removeTag(DRAFT);
  for (const { path, modified } of leftovers()) {
    if (modified >= began && !sources.includes(path) && !path.endsWith(".part")) rmSync(path, { force: true });
  }
  for (const name of readdirSync(storePath())) {
    if (name === MARK || name.startsWith("ollama-safetensors"))
      rmSync(storePath(name), { recursive: true, force: true });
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

  const files = Object.fromEntries(sources.map((file) => [file.name, file.sha256]));
  const { url } = await ensureServer(options);
  markStart();
  try {
    if (recipe.config) files["config.json"] = amendConfig(files["config.json"] ?? "", recipe.config);
    progress?.note(`Converting ${entry.name}; this can take a few minutes.`);
    const draft = await createModel(url, { model: DRAFT, files, quantize: recipe.quantize }, signal);
    const manifest = await dressWeights(entry, await corrected(draft, recipe, signal), options);
    dropUnused(sources);
    return manifest;
  } finally {
    tidy(sources.map((file) => blobPath(file.sha256)));
  }
}
