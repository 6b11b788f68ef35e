import { parseObject } from "../../base/json.ts";
import type { Timing } from "../../model/types.ts";
import { callText } from "./request.ts";

interface WireDelta {
  content?: string | null;
  thinking?: string;
  reasoning?: string;
  reasoning_content?: string;
  tool_calls?: { function?: { name?: string; arguments?: unknown } }[];
}

interface WireUsage {
  prompt_tokens?: number;
  completion_tokens?: number;
  prompt_tokens_details?: { cached_tokens?: number };
  input_tokens?: number;
  output_tokens?: number;
  input_tokens_details?: { cached_tokens?: number };
}

interface Chunk {
  message?: WireDelta;
  choices?: { delta?: WireDelta; message?: WireDelta }[];
  delta?: unknown;
  usage?: WireUsage;
  response?: { usage?: WireUsage };
  prompt_eval_count?: number;
  prompt_eval_cached_count?: number;
  eval_count?: number;
  load_duration?: number;
  prompt_eval_duration?: number;
  eval_duration?: number;
}

/** What a reply says, and what the server itself reported of it. A reply that was cut short reports nothing. */
export interface ReplyFacts {
  text: string;
  /** Chunks that carried text. Local servers send one a token. */
  pieces: number;
  read?: number;
  cached?: number;
  written?: number;
  timing?: Timing;
}

/** The objects in a JSON document, JSON Lines or server-sent events. */
function chunksOf(raw: string): Chunk[] {
  const whole = parseObject<Chunk>(raw);
  return whole ? [whole] : raw.split("\n").flatMap((line) => parseObject<Chunk>(line.replace(/^data:/, "")) ?? []);
}

function pieceOf(chunk: Chunk): string {
  if (typeof chunk.delta === "string") return chunk.delta;
  const delta = chunk.message ?? chunk.choices?.[0]?.delta ?? chunk.choices?.[0]?.message ?? {};
  const calls = (delta.tool_calls ?? []).map((call) => callText(call.function));
  return [delta.thinking ?? delta.reasoning ?? delta.reasoning_content, delta.content, ...calls].join("");
}

function reported(chunk: Chunk): Partial<ReplyFacts> {
  if (chunk.prompt_eval_count !== undefined) {
    const ms = (nanoseconds = 0) => Math.max(0, nanoseconds / 1e6);
    const timing = {
      loadMs: ms(chunk.load_duration),
      readMs: ms(chunk.prompt_eval_duration),
      writeMs: ms(chunk.eval_duration),
    };
    return { read: chunk.prompt_eval_count, cached: chunk.prompt_eval_cached_count, written: chunk.eval_count, timing };
  }
  const usage = chunk.usage ?? chunk.response?.usage;
  if (!usage) return {};
  return {
    read: usage.prompt_tokens ?? usage.input_tokens,
    // Servers that do not count reuse still fill this field, with a zero.
    cached: (usage.prompt_tokens_details ?? usage.input_tokens_details)?.cached_tokens || undefined,
    written: usage.completion_tokens ?? usage.output_tokens,
  };
}

export function readReply(raw: string): ReplyFacts {
  const chunks = chunksOf(raw);
  const pieces = chunks.map(pieceOf).filter(Boolean);
  return Object.assign({ text: pieces.join(""), pieces: pieces.length }, ...chunks.map(reported));
}
