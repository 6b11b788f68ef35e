import type { FunctionTool, ResponseInputItem, ResponseStreamEvent } from "openai/resources/responses/responses";
import type { Draft } from "./draft.ts";
import { ServerFailure, wordsOf } from "./failure.ts";
import type { Message } from "./types.ts";
import { endFor, type Wire } from "./wire.ts";

/** The API refuses a lower limit. */
const FEWEST_TOKENS = 16;

/** The items carry no ids of their own: with one, a call is refused unless the thinking that led to it comes too. */
function itemsOf(message: Message): ResponseInputItem[] {
  if (message.role === "tool")
    return [{ type: "function_call_output", call_id: message.callId, output: message.content }];
  const { role, content } = message;
  const calls = (message.role === "assistant" && message.calls) || [];
  return [
    ...(content ? [{ role, content }] : []),
    ...calls.map(({ id, name, arguments: given }) => {
      return { type: "function_call" as const, call_id: id, name, arguments: JSON.stringify(given) };
    }),
  ];
}

function take(event: ResponseStreamEvent, draft: Draft): void {
  switch (event.type) {
    case "response.output_text.delta":
    case "response.refusal.delta":
      draft.add("text", event.delta);
      break;
    case "response.function_call_arguments.delta":
      draft.add("call", event.delta);
      break;
    case "response.output_item.done":
      if (event.item.type === "function_call")
        draft.calls.push({ id: event.item.call_id, name: event.item.name, arguments: event.item.arguments });
      break;
    case "response.completed":
    case "response.incomplete": {
      const { usage, incomplete_details: unfinished } = event.response;
      const cached = usage?.input_tokens_details?.cached_tokens;
      draft.measure({ read: usage?.input_tokens, cached, written: usage?.output_tokens }, {});
      endFor(unfinished?.reason ?? "stop", draft);
      break;
    }
    case "response.failed":
      throw new ServerFailure(200, wordsOf(event.response.error));
  }
}

/** The responses API. OpenAI's newer models think and call tools in one request only here. */
export const responses: Wire = {
  route: "responses",
  body: (turn) => ({
    model: turn.model,
    input: turn.messages.flatMap(itemsOf),
    // Strict tools, which are the default here, can have no optional argument.
    tools: turn.tools?.map(({ name, description, parameters }): FunctionTool => {
      return { type: "function", name, description, parameters, strict: false };
    }),
    stream: true,
    // Otherwise OpenAI keeps the conversation.
    store: false,
    max_output_tokens: Math.max(FEWEST_TOKENS, turn.maxTokens),
    reasoning: typeof turn.think === "string" ? { effort: turn.think } : undefined,
    temperature: turn.sampling.temperature,
  }),
  reader: (draft) => (event: ResponseStreamEvent) => take(event, draft),
};
