import { json } from "node:stream/consumers";
import { _iterSSEMessages as serverEvents } from "openai/core/streaming";
import type { Answer } from "../base/http.ts";
import type { Client, Turn } from "./client.ts";
import { completions } from "./completions.ts";
import { discoverModel, discoverModels } from "./discover.ts";
import type { Draft } from "./draft.ts";
import type { Endpoint } from "./endpoint.ts";
import { isRefusal, ServerFailure, stopAfter, wordsOf } from "./failure.ts";
import { responses } from "./responses.ts";
import type { Wire } from "./wire.ts";

/** Fields that a request can do without. One that the server refuses by name is left out from then on. */
const OPTIONAL = [
  "stream_options",
  "reasoning_effort",
  "reasoning_content",
  "reasoning",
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
const LIMITS = ["max_tokens", "max_completion_tokens", "max_output_tokens"];

const WANTS_RESPONSES = /v1\/responses|not a chat model/;
/** The limit on the reply is more than the model can write, or than the window has left after the prompt. */
const LIMIT_TOO_HIGH =
  /max_(\w+_)?tokens\b.{0,40}(too large|>|greater than|less than|is \[)|requested \d+ output tokens|\d+ (in|for) the (completion|output)/i;

async function read({ headers, body }: Answer, wire: Wire, draft: Draft): Promise<void> {
  const reader = wire.reader(draft);
  const take = (event: { error?: unknown }) => {
    if (event.error) throw new ServerFailure(200, wordsOf(event.error));
    reader(event as never);
  };
  // Some gateways answer in one piece, whatever was asked.
  if (headers["content-type"]?.startsWith("application/json")) return take((await json(body)) as object);
  // The package's client would bring a deadline, retries and OPENAI_* variables of its own, so only its reader is used.
  for await (const { event, data } of serverEvents({ body } as unknown as Response, new AbortController())) {
    if (data.startsWith("[DONE]")) return draft.end("done");
    if (data) take(event === "error" ? { error: JSON.parse(data) } : JSON.parse(data));
    if (draft.halted) return;
  }
}

function refusedField({ message }: ServerFailure, sent: Record<string, unknown>): string | undefined {
  const names = (field: string) => new RegExp(`\\b${field.replaceAll("_", "_?")}\\b`, "i").test(message);
  return OPTIONAL.find((field) => names(field) && (sent[field] !== undefined || field === "reasoning_content"));
}

/** OpenAI's API. Its servers differ in what they take, and the client learns that from their refusals. */
export function openaiClient(endpoint: Endpoint): Client {
  const refused = new Set(endpoint.hosted ? ["max_tokens", "reasoning_content"] : []);
  let wire = completions;

  async function open(turn: Turn, leftOut: readonly string[] = []): Promise<[Answer, Wire]> {
    const used = wire;
    const fields = Object.entries(used.body(turn, endpoint.provider, refused));
    const body = Object.fromEntries(fields.filter(([field]) => !refused.has(field) && !leftOut.includes(field)));
    try {
      return [await endpoint.open(used.route, body, turn), used];
    } catch (error) {
      if (!isRefusal(error)) throw error;
      if (used === completions && WANTS_RESPONSES.test(error.message)) {
        wire = responses;
        return open(turn, leftOut);
      }
      // Without a limit the server applies its own, which it has just shown to be lower.
      if (leftOut.length === 0 && LIMIT_TOO_HIGH.test(error.message)) return open(turn, LIMITS);
      const field = stopAfter(error) ? undefined : refusedField(error, body);
      if (!field || refused.has(field)) throw error;
      refused.add(field);
      return open(turn, leftOut);
    }
  }

  return {
    list: (signal) => discoverModels(endpoint, signal),
    describe: (name, options) => discoverModel(endpoint, name, options),
    async stream(turn, draft) {
      // Anthropic caches nothing on this API, and does not say so.
      if (endpoint.provider === "anthropic") draft.measure({ cached: 0 }, {});
      const [answer, used] = await open(turn);
      await read(answer, used, draft).finally(() => answer.body.destroy());
    },
    async unload() {},
  };
}
