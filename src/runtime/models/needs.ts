import { isAtLeast } from "../../base/version.ts";
import type { CatalogEntry } from "../../config/catalog.ts";
import { modelPins } from "../../config/model-pins.ts";
import { totalBytes } from "./manifest.ts";

/** The first Ollama that runs models in llama-server, and the first that no longer converts safetensors to GGUF. */
const LLAMA_SERVER = "0.30.0";
const NO_CONVERTER = "0.34.1";

export function keepsHostCache(version: string): boolean {
  return isAtLeast(version, LLAMA_SERVER);
}

/** Why this Ollama cannot run the model, or cannot build it when it is not yet `installed`. */
export function obstacleTo(entry: CatalogEntry, version: string, installed: boolean): string | undefined {
  if (entry.minOllama && !isAtLeast(version, entry.minOllama)) return `needs Ollama ${entry.minOllama}`;
  if (entry.convert && !installed && isAtLeast(version, NO_CONVERTER)) return `needs an Ollama before ${NO_CONVERTER}`;
  return undefined;
}

export function downloadBytes(entry: CatalogEntry): number {
  const pin = modelPins().huggingface[entry.name];
  return pin ? totalBytes(pin.files) : entry.shape.bytes;
}

/** Disk taken for a while beside the download: two 16-bit copies, the result, and its corrected copy. */
export function conversionBytes(entry: CatalogEntry): number {
  return entry.convert ? 2 * downloadBytes(entry) + 2 * entry.shape.bytes : 0;
}
