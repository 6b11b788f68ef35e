import type { ChatCompletionChunk } from "openai/resources/chat/completions";
import type { Provider } from "../config/choices.ts";
import { declareTools, type Turn } from "./client.ts";
import type { Draft } from "./draft.ts";
import type { Message, RawCall } from "./types.ts";
import { endFor, type Wire } from "./wire.ts";

type Said = ChatCompletionChunk.Choice.Delta & { reasoning_content?: string; reasoning?: string };

/** OpenAI's chunk, with what compatible servers add to it. */
interface Chunk extends Pick<ChatCompletionChunk, "usage"> {
  choices?: { delta?: Said; message?: Said; finish_reason?: string | null }[];
  timings?: { cache_n?: number; prompt_ms?: number; predicted_ms?: number };
}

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

function thinkFields({ think }: Turn, provider: Provider): object {
  if (think === undefined) return {};
  const level = typeof think === "string" ? think : undefined;
  // LM Studio ignores a template's arguments, and takes any level to mean "on".
  if (provider === "lmstudio") return { reasoning_effort: level ?? (think ? "medium" : "none") };
  if (level && provider !== "llamacpp") return { reasoning_effort: level };
  return { chat_template_kwargs: { enable_thinking: think !== false, reasoning_effort: level } };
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

function take({ choices, usage, timings }: Chunk, open: Map<unknown, RawCall>, draft: Draft): void {
  const choice = choices?.[0];
  const said = choice?.delta ?? choice?.message;
  draft.add("thinking", said?.reasoning_content || said?.reasoning || "");
  draft.add("text", said?.content || said?.refusal || "");
  for (const piece of said?.tool_calls ?? []) takeCall(piece, open, draft);
  if (choice?.finish_reason) endFor(choice.finish_reason, draft);
  if (!usage && !timings) return;
  const cached = usage?.prompt_tokens_details?.cached_tokens ?? timings?.cache_n;
  // xAI counts thinking in the total alone.
  const written = usage ? Math.max(usage.completion_tokens, usage.total_tokens - usage.prompt_tokens || 0) : undefined;
  draft.measure(
    { read: usage?.prompt_tokens, cached, written },
    { readMs: timings?.prompt_ms, writeMs: timings?.predicted_ms },
  );
}

/** Chat completions, which llama.cpp, LM Studio, vLLM, gateways, Anthropic and xAI also speak. */
export const completions: Wire = {
  route: "chat/completions",
  body: (turn, provider, refused) => ({
    model: turn.model,
    messages: turn.messages.map((message) => onWire(message, !refused.has("reasoning_content"))),
    tools: declareTools(turn.tools),
    stream: true,
    stream_options: { include_usage: true },
    [refused.has("max_tokens") ? "max_completion_tokens" : "max_tokens"]: turn.maxTokens,
    stop: turn.stop,
    ...turn.sampling,
    ...thinkFields(turn, provider),
  }),
  reader(draft) {
    const open = new Map<unknown, RawCall>();
    return (chunk: Chunk) => take(chunk, open, draft);
  },
};
