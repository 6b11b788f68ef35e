import { readJson, send } from "../base/http.ts";
import { connectModel } from "../model/connect.ts";
import type { ModelInfo } from "../model/types.ts";
import { defaultModel } from "../runtime/models/window.ts";
import { runningServer } from "../runtime/server.ts";

export interface WindowedName {
  name: string;
  close(): Promise<void>;
}

/** Another agent's first request would have LM Studio load the model with a window of its own choosing. */
async function loadedInStudio(info: ModelInfo): Promise<WindowedName> {
  const model = await connectModel(info);
  if ((await model.isLoaded()) === false)
    await model.chat({ messages: [{ role: "user", content: "." }], maxTokens: 1, effort: "off" });
  return { name: info.name, close: () => model.release() };
}

/**
 * A name under which Ollama's /v1 serves the model with its window. /v1 cannot ask for one, and drops the start of a
 * longer prompt without a word. So unless the server's default is that window, the model gets a second name that
 * carries it, which shares the weights and goes away on `close`.
 */
export async function windowedName(info: ModelInfo): Promise<WindowedName> {
  const { provider, url, name, context } = info;
  if (provider === "lmstudio") return loadedInStudio(info);
  const plain = { name, close: async () => {} };
  if (provider !== "ollama") return plain;
  if (url === (await runningServer())?.url && defaultModel()?.context === context) return plain;
  const model = `satyrn/${name.replace(/[^\w.]+/g, "-").slice(-60)}:${context}-${process.pid}`;
  const json = { model, from: name, parameters: { num_ctx: context }, stream: false };
  // A gateway may offer nothing but chat, and then has its own window.
  if (!(await readJson(await send(`${url}/api/create`, { json })))) return plain;
  const remove = () => send(`${url}/api/delete`, { method: "DELETE", json: { model } }).then(readJson);
  return { name: model, close: async () => void (await remove().catch(() => {})) };
}
