import { unlessAborted } from "../base/abort.ts";
import { readJson } from "../base/http.ts";
import { type Client, findServed, type Served, thinkValues } from "./client.ts";
import type { Endpoint } from "./endpoint.ts";
import { ServerFailure } from "./failure.ts";
import { openaiClient } from "./openai.ts";
import { PROVIDER_FACTS } from "./providers.ts";

interface StudioModel {
  key: string;
  type?: string;
  max_context_length?: number;
  loaded_instances?: { id?: string; config?: { context_length?: number } }[];
  capabilities?: { trained_for_tool_use?: boolean; reasoning?: { allowed_options?: string[] } };
}

/** LM Studio before 0.4, which cannot be told to load a model. */
interface OlderModel {
  id: string;
  type?: string;
  state?: string;
  max_context_length?: number;
  loaded_context_length?: number;
}

const SWITCH: Record<string, boolean> = { on: true, off: false };

const chats = ({ type }: { type?: string }) => !type?.startsWith("embedding");

/** A model that is loaded answers to the name of each of its instances. */
function servedAs({
  key,
  max_context_length: trained,
  loaded_instances: running = [],
  capabilities: can,
}: StudioModel) {
  const options = can?.reasoning?.allowed_options;
  const think = options && thinkValues(options.map((option) => SWITCH[option] ?? option));
  const facts = { trained, tools: can?.trained_for_tool_use, think };
  // With no window asked for, it gets the one that Ollama would.
  const idle: Served = { ...facts, name: key, loaded: false, resizable: true, window: PROVIDER_FACTS.ollama.window };
  if (running.length === 0) return [idle];
  return running.map(({ id = key, config }): Served => {
    return { ...facts, name: id, aliases: [key], loaded: true, window: config?.context_length };
  });
}

async function studioModels(endpoint: Endpoint, signal?: AbortSignal): Promise<Served[] | undefined> {
  const current = await endpoint.ask<{ models?: StudioModel[] }>("../api/v1/models", { signal });
  if (current?.models) return current.models.filter(chats).flatMap(servedAs);
  const older = await endpoint.ask<{ data?: OlderModel[] }>("../api/v0/models", { signal });
  return older?.data?.filter(chats).map((model) => ({
    name: model.id,
    trained: model.max_context_length,
    loaded: model.state === "loaded",
    window: model.loaded_context_length,
  }));
}

/** LM Studio: OpenAI's API for replies, and its own for the models. */
export function studioClient(endpoint: Endpoint): Client {
  const chat = openaiClient(endpoint);
  /** The load that this client asked for, and the name of the instance that it made. */
  let loading: Promise<string | undefined> | undefined;

  /** A chat request would load the model with a window of LM Studio's choosing, and silently cut the prompt to fit it. */
  async function load(model: string, window: number): Promise<string | undefined> {
    if (!findServed(await studioModels(endpoint), model)?.resizable) return undefined;
    try {
      const answer = await endpoint.open("../api/v1/models/load", { model, context_length: window }, {});
      return (await readJson<{ instance_id?: string }>(answer))?.instance_id;
    } catch (error) {
      if (!(error instanceof ServerFailure)) throw error;
      throw endpoint.explain(error, "Give a smaller --context, or load the model in LM Studio first.");
    }
  }

  return {
    list: async (signal) => (await studioModels(endpoint, signal)) ?? chat.list(signal),
    describe: async (name, options) =>
      findServed(await studioModels(endpoint, options.signal), name) ?? chat.describe(name, options),
    async stream(turn, draft) {
      loading ??= load(turn.model, turn.context).catch((error) => {
        loading = undefined;
        throw error;
      });
      // The server goes on with a load that is hung up on, so the next request must wait for the same one.
      await (turn.signal ? unlessAborted(loading, turn.signal) : loading);
      return chat.stream(turn, draft);
    },
    async unload(name) {
      const instance = (await loading) ?? name;
      loading = undefined;
      await endpoint.ask("../api/v1/models/unload", { json: { instance_id: instance } });
    },
  };
}
