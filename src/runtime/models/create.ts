import { json } from "node:stream/consumers";
import { messageOf, SatyrnError } from "../../base/errors.ts";
import { send } from "../../base/http.ts";
import type { Manifest } from "./manifest.ts";
import { requireComplete } from "./store.ts";

export interface Recipe {
  model: string;
  /** File names, and the SHA-256 of the blob in the store that holds each. */
  files: Record<string, string>;
  quantize?: string;
  template?: string;
  parameters?: Record<string, unknown>;
}

/** Posts a request that may take minutes, and returns the server's complaint, if it has one. */
export async function failureOf(url: string, body: object, signal?: AbortSignal): Promise<string | undefined> {
  try {
    const answer = await send(url, { json: { ...body, stream: false }, signal });
    const { error } = (await json(answer.body)) as { error?: string };
    return error ?? (answer.status === 200 ? undefined : `HTTP ${answer.status}`);
  } catch (error) {
    signal?.throwIfAborted();
    return `the server broke off (${messageOf(error)})`;
  }
}

/** Has the server build a model from blobs that are already in its store. */
export async function createModel(url: string, recipe: Recipe, signal?: AbortSignal): Promise<Manifest> {
  const files = Object.fromEntries(Object.entries(recipe.files).map(([name, sha256]) => [name, `sha256:${sha256}`]));
  const error = await failureOf(`${url}/api/create`, { ...recipe, files }, signal);
  if (error) throw new SatyrnError(`Ollama could not import the model: ${error}`, "Run satyrn doctor, then try again.");
  return requireComplete(recipe.model).manifest;
}
