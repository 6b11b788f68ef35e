import { json } from "node:stream/consumers";
import { _iterSSEMessages as serverEvents } from "openai/core/streaming";
import type { ChatCompletionChunk } from "openai/resources/chat/completions";
import type { Answer } from "../base/http.ts";
import { type Client, declareTools, type Turn } from "./client.ts";
import { discoverModel, discoverModels } from "./discover.ts";
import type { Draft } from "./draft.ts";
import type { Endpoint } from "./endpoint.ts";
import { ServerFailure, stopAfter, wordsOf } from "./failure.ts";
import type { Message, RawCall } from "./types.ts";

type Said = ChatCompletionChunk.Choice.Delta & { reasoning_content?: string; reasoning?: string };

/** OpenAI's chunk, with what compatible servers add to it. */
interface Chunk extends Pick<ChatCompletionChunk, "usage"> {
  error?: unknown;
  choices?: { delta?: Said; message?: Said; finish_reason?: string | null }[];
  timings?: { cache_n?: number; prompt_ms?: number; predicted_ms?: number };
}

/** Fields that a request can do without. One that the server refuses by name is left out from then on. */
const OPTIONAL = [
  "stream_options",
  "reasoning_effort",
  "reasoning_content",
  "chat_template_kwargs",
  "temperature",
  "top_p",
  "top_k",
  "min_p",
  "presence_penalty",
  "repeat_penalty",
  "stop",
  "max_tokens",
];

const STOPS: Record<string, "length" | "cut"> = { length: "length", content_filter: "cut", error: "cut" };

function onWire(message: Message, withThinking: boolean): object {
  const { role, content } = message;
  if (message.role === "tool") return { role, content, tool_call_id: message.callId };
  if (message.role !== "assistant") return { role, content };
  const calls = message.calls?.map(({ id, name, arguments: given }) => ({
    id,
    type: "function",
    function: { name, arguments: JSON.stringify(given) },
  }));
  return {
    role,
    content,
    reasoning_content: (withThinking && message.thinking) || undefined,
    tool_calls: calls?.length ? calls : undefined,
  };
}

function thinkFields({ think }: Turn, endpoint: Endpoint): object {
  if (think === undefined) return {};
  const level = typeof think === "string" ? think : undefined;
  if (level && endpoint.provider !== "llamacpp") return { reasoning_effort: level };
  return { chat_template_kwargs: { enable_thinking: think !== false, reasoning_effort: level } };
}

function requestBody(turn: Turn, endpoint: Endpoint, refused: ReadonlySet<string>): Record<string, unknown> {
  const body = {
    model: turn.model,
    messages: turn.messages.map((message) => onWire(message, !refused.has("reasoning_content"))),
    tools: declareTools(turn.tools),
    stream: true,
    stream_options: { include_usage: true },
    [refused.has("max_tokens") ? "max_completion_tokens" : "max_tokens"]: Math.max(1, Math.floor(turn.maxTokens)),
    stop: turn.stop?.length ? turn.stop : undefined,
    ...turn.sampling,
    ...thinkFields(turn, endpoint),
  };
  return Object.fromEntries(Object.entries(body).filter(([field]) => !refused.has(field)));
}

/** Calls come in pieces that share an index. Some servers give every call the same index, or none. */
function takeCall(piece: ChatCompletionChunk.Choice.Delta.ToolCall, open: Map<unknown, RawCall>, draft: Draft): void {
  const { name, arguments: more } = piece.function ?? {};
  let call = open.get(piece.index);
  const another = piece.id && call?.id ? piece.id !== call.id : Boolean(call?.arguments);
  if (!call || (name && another)) {
    call = { id: piece.id, name: "", arguments: "" };
    open.set(piece.index, call);
    draft.calls.push(call);
  }
  call.name ||= name ?? "";
  if (more) call.arguments = typeof more === "string" ? `${call.arguments}${more}` : more;
  draft.add("call", typeof more === "string" ? more : "");
}

function take({ error, choices, usage, timings }: Chunk, open: Map<unknown, RawCall>, draft: Draft): void {
  if (error) throw new ServerFailure(200, wordsOf(error));
  const choice = choices?.[0];
  const said = choice?.delta ?? choice?.message;
  draft.add("thinking", said?.reasoning_content ?? said?.reasoning ?? "");
  draft.add("text", said?.content ?? said?.refusal ?? "");
  for (const piece of said?.tool_calls ?? []) takeCall(piece, open, draft);
  if (choice?.finish_reason) draft.end(STOPS[choice.finish_reason] ?? "done");
  if (!usage && !timings) return;
  const cached = usage?.prompt_tokens_details?.cached_tokens ?? timings?.cache_n;
  draft.measure(
    { read: usage?.prompt_tokens, cached, written: usage?.completion_tokens },
    { readMs: timings?.prompt_ms, writeMs: timings?.predicted_ms },
  );
}

async function read({ headers, body }: Answer, draft: Draft): Promise<void> {
  const open = new Map<unknown, RawCall>();
  // Some gateways answer in one piece, whatever was asked.
  if (headers["content-type"]?.startsWith("application/json")) return take((await json(body)) as Chunk, open, draft);
  // The package's client would bring a deadline, retries and OPENAI_* variables of its own, so only its reader is used.
  for await (const { event, data } of serverEvents({ body } as unknown as Response, new AbortController())) {
    if (data.startsWith("[DONE]")) return draft.end("done");
    if (data) take(event === "error" ? { error: JSON.parse(data) } : JSON.parse(data), open, draft);
    if (draft.halted) return;
  }
}

function refusedField(error: unknown, sent: Record<string, unknown>): string | undefined {
  if (!(error instanceof ServerFailure) || ![400, 422].includes(error.status) || stopAfter(error)) return undefined;
  const names = (field: string) => new RegExp(`\\b${field.replaceAll("_", "_?")}\\b`, "i").test(error.message);
  return OPTIONAL.find((field) => names(field) && (sent[field] !== undefined || field === "reasoning_content"));
}

/** OpenAI's chat API, as llama.cpp, LM Studio, vLLM, gateways, Anthropic and xAI also speak it. */
export function openaiClient(endpoint: Endpoint): Client {
  const refused = new Set(endpoint.hosted ? ["max_tokens", "reasoning_content"] : []);

  async function open(turn: Turn): Promise<Answer> {
    const body = requestBody(turn, endpoint, refused);
    try {
      return await endpoint.open("chat/completions", body, turn);
    } catch (error) {
      const field = refusedField(error, body);
      if (!field || refused.has(field)) throw error;
      refused.add(field);
      return open(turn);
    }
  }

  return {
    list: (signal) => discoverModels(endpoint, signal),
    describe: (name, { signal }) => discoverModel(endpoint, name, signal),
    async stream(turn, draft) {
      const answer = await open(turn);
      await read(answer, draft).finally(() => answer.body.destroy());
    },
    async unload(name) {
      if (endpoint.provider !== "lmstudio") return;
      await endpoint.ask("../api/v1/models/unload", { json: { instance_id: name } });
    },
  };
}
