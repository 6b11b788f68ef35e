import { codeOf, messageOf, SatyrnError, UsageError } from "../base/errors.ts";
import { printable, suggest } from "../base/text.ts";
import { type CatalogEntry, familyOf, findEntry } from "../config/catalog.ts";
import { EFFORTS } from "../config/choices.ts";
import { type Client, closestEffort, type Served, type ThinkValues, type Turn } from "./client.ts";
import { Draft } from "./draft.ts";
import { Endpoint } from "./endpoint.ts";
import { ServerFailure, stopAfter } from "./failure.ts";
import { ollamaClient } from "./ollama.ts";
import { PROVIDER_FACTS } from "./providers.ts";
import type { ChatRequest, Model, ModelChoice, ModelInfo, Reply } from "./types.ts";

/** The window of a gateway or self-run server that does not tell its own. */
const UNKNOWN_WINDOW = 32_768;

async function clientFor(endpoint: Endpoint): Promise<Client> {
  return endpoint.provider === "ollama" ? ollamaClient(endpoint) : (await import("./openai.ts")).openaiClient(endpoint);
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
  // Only Ollama sets the window by request. Elsewhere a wish for more than is loaded cannot be met.
  if (endpoint.provider === "ollama") return Math.min(wanted ?? served.window ?? window, longest);
  if (served.window) return Math.min(wanted ?? served.window, served.window);
  return Math.min(wanted ?? (service && !endpoint.hosted ? UNKNOWN_WINDOW : window), longest);
}

function turnFor(request: ChatRequest, info: ModelInfo, values: ThinkValues, entry?: CatalogEntry): Turn {
  const effort = closestEffort(request.effort, info.efforts);
  const think = effort && values[effort];
  const sampling = { ...((think && entry?.thinkingSampling) || entry?.sampling) };
  if (request.temperature !== undefined) sampling.temperature = request.temperature;
  return { ...request, model: info.name, context: info.context, think, sampling };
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
      const others = error.status === 404 ? namesOf(await client.list(turn.signal)) : [];
      const mistyped = others.length > 0 && !others.includes(turn.model);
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
    name,
    family: familyOf(name),
    context: windowFor(endpoint, served, choice.context),
    dialect: choice.dialect ?? entry?.dialect ?? (served.tools === false ? "text" : "native"),
    efforts: EFFORTS.filter((effort) => effort in think),
    continues: choice.provider === "ollama" && Boolean(entry?.continues),
  };
  let loadedByUs = false;

  return {
    info,
    chat(request) {
      loadedByUs = served.loaded === false;
      return converse(client, endpoint, turnFor(request, info, think, entry));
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
