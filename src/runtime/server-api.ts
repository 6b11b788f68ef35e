import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, SatyrnError } from "../base/errors.ts";
import { readJson, send } from "../base/http.ts";

export interface LoadedModel {
  name: string;
  size: number;
  size_vram: number;
  context_length?: number;
  expires_at?: string;
}

async function ask<T>(url: string, route: string, milliseconds: number, json?: object): Promise<T | undefined> {
  try {
    return await readJson<T>(await send(url + route, { json, signal: AbortSignal.timeout(milliseconds) }));
  } catch (cause) {
    throw new SatyrnError(`The server at ${url} did not answer: ${messageOf(cause)}`, "Run: satyrn start", { cause });
  }
}

/** Undefined when no Ollama answers there. */
export function versionAt(url: string, milliseconds: number): Promise<string | undefined> {
  return ask<{ version?: string }>(url, "/api/version", milliseconds).then(
    (answer) => answer?.version,
    () => undefined,
  );
}

export async function loadedModels(url: string): Promise<LoadedModel[]> {
  return (await ask<{ models?: LoadedModel[] }>(url, "/api/ps", 10_000))?.models ?? [];
}

/** Frees the models' memory. Returns their names, and those that an open request still holds after ten seconds. */
export async function unloadModels(
  url: string,
  chosen: (model: LoadedModel) => boolean = () => true,
): Promise<{ unloaded: string[]; busy: string[] }> {
  const names = async () => (await loadedModels(url)).filter(chosen).map(({ name }) => name);
  const loaded = await names();
  for (const model of loaded) await ask(url, "/api/generate", 30_000, { model, keep_alive: 0, stream: false });
  // The server agrees at once, and unloads later.
  let busy = loaded;
  for (const end = Date.now() + 10_000; busy.length > 0 && Date.now() < end; await sleep(50)) busy = await names();
  return { unloaded: loaded.filter((name) => !busy.includes(name)), busy };
}
