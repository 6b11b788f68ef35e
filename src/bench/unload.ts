import { setTimeout as sleep } from "node:timers/promises";
import { Endpoint } from "../model/endpoint.ts";
import { ollamaClient } from "../model/ollama.ts";
import type { ModelInfo } from "../model/types.ts";

const PATIENCE_MS = 10_000;

/** Frees the model, which is the only sure way to stop Ollama working on it. Other servers cannot be told to. */
export async function unloadModel({ provider, url, name }: ModelInfo): Promise<void> {
  if (provider !== "ollama") return;
  const client = ollamaClient(new Endpoint(provider, url));
  await client.unload(name);
  // The server agrees at once, and unloads later.
  const deadline = Date.now() + PATIENCE_MS;
  while ((await client.describe(name, { brief: true })).loaded && Date.now() < deadline) await sleep(50);
}
