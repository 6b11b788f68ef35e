import { createInterface } from "node:readline";
import type { Answer } from "../base/http.ts";
import { nameKey } from "../config/catalog.ts";
import { type Client, declareTools, ON_OR_OFF, type Served, THREE_LEVELS, type Turn, thinkValues } from "./client.ts";
import type { Draft } from "./draft.ts";
import type { Endpoint } from "./endpoint.ts";
import { ServerFailure, stopAfter, wordsOf } from "./failure.ts";
import type { Message } from "./types.ts";

interface Listing {
  models?: { name?: string; model?: string; context_length?: number }[];
}

interface Shown {
  capabilities?: string[];
  parameters?: string;
  thinking?: { values?: (boolean | string)[] };
  model_info?: Record<string, unknown>;
}

interface Chunk {
  error?: unknown;
  message?: {
    content?: string;
    thinking?: string;
    tool_calls?: { id?: string; function?: { name?: string; arguments?: unknown } }[];
  };
  logprobs?: { token: string; top_logprobs?: { token: string; logprob: number }[] }[];
  done?: boolean;
  done_reason?: string;
  load_duration?: number;
  prompt_eval_count?: number;
  prompt_eval_cached_count?: number;
  prompt_eval_duration?: number;
  eval_count?: number;
  eval_duration?: number;
}

const LIKELIEST = 10;
const HANG_UP = { pauseMs: 25, mostChunks: 8 };

function onWire(message: Message): object {
  const { role, content } = message;
  if (message.role === "tool") return { role, content, tool_name: message.name, tool_call_id: message.callId };
  if (message.role !== "assistant") return { role, content };
  const calls = message.calls?.map(({ id, name, arguments: given }) => ({ id, function: { name, arguments: given } }));
  return { role, content, thinking: message.thinking || undefined, tool_calls: calls?.length ? calls : undefined };
}

function requestBody(turn: Turn): object {
  const opening = turn.opening ? [{ role: "assistant", content: turn.opening }] : [];
  return {
    model: turn.model,
    messages: [...turn.messages.map(onWire), ...opening],
    tools: declareTools(turn.tools),
    stream: true,
    // Left out, thinking is on, and a prompt that is too long silently loses its start.
    think: turn.think ?? false,
    truncate: false,
    shift: false,
    top_logprobs: turn.odds ? LIKELIEST : undefined,
    options: {
      ...turn.sampling,
      num_ctx: turn.context,
      num_predict: turn.maxTokens,
      stop: turn.stop,
    },
  };
}

function take(chunk: Chunk, draft: Draft): void {
  if (chunk.error) throw new ServerFailure(200, wordsOf(chunk.error));
  const { content, thinking, tool_calls: calls } = chunk.message ?? {};
  draft.add("thinking", thinking ?? "");
  draft.add("text", content ?? "");
  for (const { id, function: call } of calls ?? []) {
    draft.calls.push({ id, name: call?.name ?? "", arguments: call?.arguments });
    draft.add("call", "");
  }
  draft.odds ??= chunk.logprobs?.[0]?.top_logprobs?.map(({ token, logprob }) => [token, Math.exp(logprob)]);
  if (content || thinking || calls?.length) draft.withheld = "";
  else if (chunk.logprobs) {
    const tokens = chunk.logprobs.map(({ token }) => token).join("");
    draft.withheld += tokens;
    draft.add("call", tokens);
  }
  if (!chunk.done) return;
  const ms = (nanoseconds?: number) => nanoseconds && nanoseconds / 1e6;
  draft.end(chunk.done_reason === "length" ? "length" : "done");
  draft.measure(
    { read: chunk.prompt_eval_count, cached: chunk.prompt_eval_cached_count, written: chunk.eval_count },
    { loadMs: ms(chunk.load_duration), readMs: ms(chunk.prompt_eval_duration), writeMs: ms(chunk.eval_duration) },
  );
}

/**
 * Reads a reply until it ends or is no longer wanted. Ollama 0.24 can block for good if it is hung up on while it has
 * a second chunk in hand, as it has at the end of a reply. So the hang-up waits for a pause between chunks.
 */
async function follow(body: NodeJS.ReadableStream, draft: Draft): Promise<void> {
  const lines = createInterface({ input: body });
  let pause: NodeJS.Timeout | undefined;
  let unwanted = 0;
  for await (const line of lines) {
    clearTimeout(pause);
    if (line.trim()) take(JSON.parse(line), draft);
    if (draft.halted ? ++unwanted > HANG_UP.mostChunks : draft.stop) break;
    if (draft.halted) pause = setTimeout(() => lines.close(), HANG_UP.pauseMs);
  }
  clearTimeout(pause);
}

function shownFacts({ capabilities, parameters, thinking, model_info: info }: Shown): Partial<Served> {
  const architecture = info?.["general.architecture"];
  const levels = architecture === "gptoss" ? THREE_LEVELS : ON_OR_OFF;
  const listed = thinking?.values?.length ? thinkValues(thinking.values) : levels;
  return {
    window: Number(/^num_ctx\s+(\d+)/m.exec(parameters ?? "")?.[1]) || undefined,
    trained: Number(info?.[`${architecture}.context_length`]) || undefined,
    tools: capabilities?.includes("tools"),
    think: capabilities && (capabilities.includes("thinking") ? listed : {}),
  };
}

/** Ollama's native API. Its /v1 routes ignore the window and hide errors. */
export function ollamaClient(endpoint: Endpoint): Client {
  // Log probabilities reveal the tokens that the server's parser drops. They cost time on every token, so they are
  // asked for only once a call has been lost.
  let losesCalls = false;
  // For a model with a Jinja template, llama-server refuses them beside tools.
  let givesTokens = true;

  async function open(turn: Turn): Promise<Answer> {
    const watches = Boolean(turn.tools) && losesCalls && givesTokens;
    try {
      return await endpoint.open(
        "api/chat",
        { ...requestBody(turn), logprobs: turn.odds || watches || undefined },
        turn,
      );
    } catch (error) {
      if (!watches || !(error instanceof ServerFailure && /logprobs/.test(error.message))) throw error;
      givesTokens = false;
      return open(turn);
    }
  }

  async function listing(path: string, signal?: AbortSignal): Promise<Served[] | undefined> {
    const answer = await endpoint.ask<Listing>(path, { signal });
    return answer?.models?.map((model) => ({ name: model.name ?? model.model ?? "", window: model.context_length }));
  }

  return {
    async list(signal) {
      const [all = [], loaded] = await Promise.all([listing("api/tags", signal), listing("api/ps", signal)]);
      return all.map(({ name }) => ({ name, loaded: loaded?.some((model) => model.name === name) }));
    },

    async describe(name, { brief, signal }) {
      const [shown, loaded] = await Promise.all([
        brief ? undefined : endpoint.ask<Shown>("api/show", { json: { model: name }, signal }),
        listing("api/ps", signal),
      ]);
      const facts = shownFacts(shown ?? {});
      const running = loaded?.find((model) => nameKey(model.name) === nameKey(name));
      const window = running?.window || facts.window;
      return { ...facts, name, resizable: true, loaded: loaded && Boolean(running), window };
    },

    async stream(turn, draft) {
      try {
        const { body } = await open(turn);
        try {
          await follow(body, draft);
        } finally {
          body.destroy();
        }
        losesCalls ||= Boolean(turn.tools) && draft.stop === "done" && draft.calls.length === 0 && !draft.text.trim();
      } catch (error) {
        losesCalls ||= error instanceof ServerFailure && stopAfter(error) === "malformed";
        throw error;
      }
    },

    async unload(name) {
      await endpoint.ask("api/generate", { json: { model: name, keep_alive: 0 } });
    },
  };
}
