import { codeOf, messageOf, SatyrnError, UsageError } from "../base/errors.ts";
import { printable, suggest } from "../base/text.ts";
import { findEntry, nameKey } from "../config/catalog.ts";
import { EFFORTS } from "../config/choices.ts";
import { shortName } from "../runtime/models/names.ts";
import type { Client, Served, ThinkValues, Turn } from "./client.ts";
import { Draft } from "./draft.ts";
import { Endpoint } from "./endpoint.ts";
import { isUnknownModel, ServerFailure, stopAfter } from "./failure.ts";
import { ollamaClient } from "./ollama.ts";
import { PROVIDER_FACTS } from "./providers.ts";
import { conditionsFor, traitsOf } from "./traits.ts";
import type { ChatRequest, Model, ModelChoice, ModelInfo, Reply } from "./types.ts";

/** The window of a gateway or self-run server that does not tell its own. */
const UNKNOWN_WINDOW = 32_768;

async function clientFor(endpoint: Endpoint): Promise<Client> {
  if (endpoint.provider === "ollama") return ollamaClient(endpoint);
  if (endpoint.provider === "lmstudio") return (await import("./lmstudio.ts")).studioClient(endpoint);
  return (await import("./openai.ts")).openaiClient(endpoint);
}

const namesOf = (models: Served[]) => models.map(({ name }) => printable(name));

export async function listModels({ provider, url }: Pick<ModelChoice, "provider" | "url">): Promise<string[]> {
  return namesOf(await (await clientFor(new Endpoint(provider, url))).list());
}

/** With no name given, the server's only model, or the only one that it has loaded. */
async function obviousModel(client: Client, endpoint: Endpoint, signal?: AbortSignal): Promise<string> {
  const all = await client.list(signal);
  const [only, other] = all.length === 1 ? all : all.filter(({ loaded }) => loaded);
  if (only && !other) return only.name;
  const choices = all.length > 0 ? ` It has: ${namesOf(all).slice(0, 20).join(", ")}.` : "";
  throw new UsageError(`No model is chosen for the server at ${endpoint.url}.`, `Name one with --model.${choices}`);
}

function windowFor(endpoint: Endpoint, served: Served, wanted: number | undefined): number {
  const { service, window } = PROVIDER_FACTS[endpoint.provider];
  const longest = served.trained || Number.POSITIVE_INFINITY;
  if (served.resizable) return Math.min(wanted ?? served.window ?? window, longest);
  // A wish for more than is loaded cannot be met.
  if (served.window) return Math.min(wanted ?? served.window, served.window);
  return Math.min(wanted ?? (service && !endpoint.hosted ? UNKNOWN_WINDOW : window), longest);
}

function turnFor(request: ChatRequest, info: ModelInfo, values: ThinkValues): Turn {
  const { tools, stop, temperature } = request;
  const { effort, sampling } = conditionsFor(info, request.effort);
  return {
    ...request,
    tools: tools?.length ? tools : undefined,
    stop: stop?.length ? stop : undefined,
    // Zero would mean no limit.
    maxTokens: Math.max(1, Math.floor(request.maxTokens)),
    model: info.name,
    context: info.context,
    think: effort && values[effort],
    sampling: temperature === undefined ? sampling : { ...sampling, temperature },
  };
}

async function converse(client: Client, endpoint: Endpoint, turn: Turn): Promise<Reply> {
  const draft = new Draft(turn);
  try {
    await client.stream(turn, draft);
  } catch (error) {
    turn.signal?.throwIfAborted();
    if (error instanceof ServerFailure) {
      const stop = stopAfter(error);
      if (stop) return draft.finish({ stop, error: error.message });
      const others = isUnknownModel(error) ? namesOf(await client.list(turn.signal)).map(shortName) : [];
      const mistyped = others.length > 0 && !others.some((name) => nameKey(name) === nameKey(turn.model));
      throw endpoint.explain(error, mistyped ? suggest(turn.model, others) : undefined);
    }
    const brokenStream = error instanceof SyntaxError || (codeOf(error) && !(error instanceof SatyrnError));
    if (!brokenStream) throw error;
    if (!draft.stop) return draft.finish({ stop: "cut", error: `the stream broke off: ${messageOf(error)}` });
  }
  turn.signal?.throwIfAborted();
  return draft.finish();
}

export async function connectModel(choice: ModelChoice, signal?: AbortSignal): Promise<Model> {
  const endpoint = new Endpoint(choice.provider, choice.url);
  const client = await clientFor(endpoint);
  const name = choice.name ?? (await obviousModel(client, endpoint, signal));
  const entry = findEntry(name);
  const served = await client.describe(name, { brief: Boolean(entry && choice.context), signal });
  const think = entry?.think ?? served.think ?? {};
  const info: ModelInfo = {
    provider: choice.provider,
    url: endpoint.url,
    ...traitsOf(name, choice, served.tools),
    context: windowFor(endpoint, served, choice.context),
    efforts: EFFORTS.filter((effort) => effort in think),
  };
  let loadedByUs = false;

  return {
    info,
    chat(request) {
      loadedByUs = served.loaded === false;
      return converse(client, endpoint, turnFor(request, info, think));
    },
    isLoaded: async () => (await client.describe(name, { brief: true })).loaded,
    async release() {
      if (!loadedByUs) return;
      loadedByUs = false;
      // A server that has gone away holds no model.
      await client.unload(name).catch(() => {});
    },
  };
}
