import { SatyrnError } from "../../base/errors.ts";
import { readRecord, writeRecord } from "../../base/files.ts";
import { findEntry, nameKey, type Shape } from "../../config/catalog.ts";
import { runtimePath } from "../../config/paths.ts";
import { readHeader } from "./gguf.ts";
import { type Manifest, totalBytes, weightsOf } from "./manifest.ts";
import { blobPath } from "./store.ts";

type Metadata = Record<string, unknown>;

/** Where the header gives no pattern, every nth layer of these architectures sees the whole window. */
const FULL_EVERY: Record<string, number> = {
  gptoss: 2,
  "gpt-oss": 2,
  gemma2: 2,
  gemma3: 6,
  gemma3n: 5,
  cohere2: 4,
  olmo2: 4,
};
const DEFAULT_CONTEXT = 4096;

/** Reads an architecture's keys, any of which may hold one value or one for each layer. */
function reader(metadata: Metadata) {
  const architecture = String(metadata["general.architecture"]);
  const raw = (key: string) => metadata[`${architecture}.${key}`];
  const number = (key: string, layer = 0) => {
    const value = raw(key);
    return value === undefined ? undefined : Number(Array.isArray(value) ? value[layer] : value);
  };
  return { architecture, raw, number };
}

type Keys = ReturnType<typeof reader>;

function slides({ architecture, raw, number }: Keys, layer: number): boolean {
  if (!number("attention.sliding_window")) return false;
  const pattern = raw("attention.sliding_window_pattern") ?? FULL_EVERY[architecture];
  if (Array.isArray(pattern)) return Boolean(pattern[layer]);
  return pattern !== undefined && (layer + 1) % Number(pattern) !== 0;
}

/** A layer's cache, or undefined for a recurrent layer. */
function attentionOf(keys: Keys, layer: number): Omit<Shape["attention"][number], "layers"> | undefined {
  const { number } = keys;
  const queries = number("attention.head_count", layer) ?? 0;
  const heads = number("attention.head_count_kv", layer) ?? queries;
  if (!heads || (layer + 1) % (number("full_attention_interval") ?? 1) !== 0) return undefined;
  const latent = number("attention.kv_lora_rank");
  if (latent) return { heads: 1, size: (latent + (number("rope.dimension_count") ?? 0)) / 2 };
  const sliding = slides(keys, layer);
  const length = (of: string) =>
    (sliding ? number(`attention.${of}_length_swa`) : undefined) ??
    number(`attention.${of}_length`) ??
    (number("embedding_length") ?? 0) / (queries || heads);
  const size = (length("key") + length("value")) / 2;
  return sliding ? { heads, size, window: number("attention.sliding_window") } : { heads, size };
}

function recurrentBytes({ number }: Keys): number {
  const ssm = (key: string) => number(`ssm.${key}`) ?? 0;
  const [state, inner] = [ssm("state_size"), ssm("inner_size")];
  return 4 * (state * inner + Math.max(0, ssm("conv_kernel") - 1) * (inner + 2 * ssm("group_count") * state));
}

/** The cache and window of the model that a GGUF header describes; undefined when it describes none. */
export function cacheShape(metadata: Metadata): Pick<Shape, "maxContext" | "attention" | "stateBytes"> | undefined {
  const keys = reader(metadata);
  const blocks = keys.number("block_count");
  if (!blocks || blocks > 10_000) return undefined;
  // The last layers may reuse an earlier layer's cache, or only draft tokens.
  const owners = blocks - (keys.number("attention.shared_kv_layers") ?? 0) - (keys.number("nextn_predict_layers") ?? 0);
  const groups = new Map<string, Shape["attention"][number]>();
  let stateBytes = 0;
  for (let layer = 0; layer < owners; layer++) {
    const cache = attentionOf(keys, layer);
    const kind = JSON.stringify(cache);
    if (cache) groups.set(kind, { ...cache, layers: (groups.get(kind)?.layers ?? 0) + 1 });
    else stateBytes += recurrentBytes(keys);
  }
  return { maxContext: keys.number("context_length") ?? DEFAULT_CONTEXT, attention: [...groups.values()], stateBytes };
}

export async function readShape(path: string, bytes: number): Promise<Shape> {
  const { tensorInfos, ...header } = await readHeader(path);
  const metadata: Metadata = { ...header.metadata };
  const cache = cacheShape(metadata);
  if (!cache) throw new SatyrnError(`${path} holds no language model.`, "Choose the model's main .gguf file.");
  const billions = (tensors: typeof tensorInfos) =>
    tensors.reduce((total, { shape }) => total + shape.reduce((count, side) => count * Number(side), 1), 0) / 1e9;
  const { number } = reader(metadata);
  const idle = 1 - (number("expert_used_count") ?? 1) / (number("expert_count") || 1);
  const parameters = billions(tensorInfos);
  const active = parameters - idle * billions(tensorInfos.filter(({ name }) => name.includes("_exps")));
  return { ...cache, bytes, parameters, active };
}

/** An installed model's shape: the catalog's, or else its header's, which takes a second to read and so is kept. */
export async function shapeOf(model: { name: string; manifest: Manifest }): Promise<Shape> {
  const entry = findEntry(model.name);
  const bytes = totalBytes(model.manifest.blobs);
  if (entry && nameKey(entry.name) === nameKey(model.name)) return { ...entry.shape, bytes };
  const weights = weightsOf(model.manifest);
  if (!weights)
    throw new SatyrnError(`${model.name} has no GGUF weights.`, "Pull a GGUF build, such as a -q4_K_M tag.");
  const path = runtimePath("cache", "shapes", `${weights.sha256}.json`);
  const kept = readRecord<Shape>(path);
  if (kept) return kept;
  const shape = await readShape(blobPath(weights.sha256), bytes);
  writeRecord(path, shape);
  return shape;
}
