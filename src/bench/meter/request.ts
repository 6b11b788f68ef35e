import { thinkValues } from "../../model/client.ts";

/** The APIs that agents ask a model on: Ollama's own, chat completions, and responses. */
export type Api = "ollama" | "completions" | "responses";

interface WireMessage {
  role?: string;
  content?: unknown;
  output?: unknown;
  thinking?: string;
  reasoning?: string;
  name?: string;
  arguments?: unknown;
  tool_calls?: { function?: { name?: string; arguments?: unknown } }[];
}

interface WireSampling {
  temperature?: number;
  top_p?: number;
}

/** What the meter reads of a request's body, on any of the APIs. */
export interface RequestBody extends WireSampling {
  messages?: WireMessage[];
  input?: WireMessage[];
  instructions?: string;
  tools?: unknown[];
  options?: WireSampling & { num_predict?: number };
  max_tokens?: number;
  max_completion_tokens?: number;
  max_output_tokens?: number;
  think?: boolean | string;
  reasoning_effort?: string;
  reasoning?: { effort?: string };
  chat_template_kwargs?: { enable_thinking?: boolean; reasoning_effort?: string };
}

/** What a request asked for; a value left to the server is absent. */
export interface Conditions extends WireSampling {
  thinking?: string;
}

export function apiOf(path: string): Api | undefined {
  const [route = ""] = path.split("?");
  if (route.endsWith("/api/chat")) return "ollama";
  if (route.endsWith("/chat/completions")) return "completions";
  return route.endsWith("/responses") ? "responses" : undefined;
}

export function messagesOf(body: RequestBody): WireMessage[] {
  const messages = body.messages ?? body.input;
  return Array.isArray(messages) ? messages : [];
}

/** Whether the request only has the prompt read, which is no turn. */
export function isWarmUp(body: RequestBody): boolean {
  return (body.options?.num_predict ?? body.max_tokens ?? body.max_completion_tokens ?? body.max_output_tokens) === 1;
}

/** The same request for one token. Its load options stay, so the model is not loaded again. */
export function asWarmUp(api: Api, body: RequestBody): RequestBody {
  if (api === "ollama") return { ...body, options: { ...body.options, num_predict: 1 } };
  if (api === "responses") return { ...body, max_output_tokens: 1 };
  return { ...body, [body.max_completion_tokens === undefined ? "max_tokens" : "max_completion_tokens"]: 1 };
}

/** The request up to the message that holds `marker`, which gives way to one that says nothing. */
export function upTo(marker: string, body: RequestBody): RequestBody {
  const messages = messagesOf(body);
  const at = messages.findIndex((message) => JSON.stringify(message).includes(marker));
  if (at < 0) return body;
  return {
    ...body,
    [body.messages ? "messages" : "input"]: [...messages.slice(0, at), { role: "user", content: "." }],
  };
}

export function conditionsOf(body: RequestBody): Conditions {
  const { temperature, top_p } = { ...body, ...body.options };
  const template = body.chat_template_kwargs;
  const asked =
    body.think ??
    body.reasoning_effort ??
    body.reasoning?.effort ??
    template?.reasoning_effort ??
    template?.enable_thinking;
  return { temperature, top_p, thinking: asked === undefined ? undefined : Object.keys(thinkValues([asked]))[0] };
}

function textOf(content: unknown): string {
  if (Array.isArray(content)) return content.map((part) => textOf(part?.text)).join("");
  return typeof content === "string" ? content : (JSON.stringify(content ?? undefined) ?? "");
}

export function callText(call: { name?: string; arguments?: unknown } = {}): string {
  return (call.name ?? "") + textOf(call.arguments);
}

export function messageText(message: WireMessage): string {
  // On the responses API, a call is a message of its own.
  const calls = message.tool_calls?.map((call) => call.function) ?? (message.arguments ? [message] : []);
  const thinking = message.thinking ?? message.reasoning ?? "";
  return thinking + textOf(message.content ?? message.output) + calls.map(callText).join("");
}

/** The words of a prompt in the order that a template lays them out, so that two prompts can be compared. */
export function promptText(body: RequestBody): string {
  const messages = messagesOf(body);
  const isSystem = (message: WireMessage) => message.role === "system" || message.role === "developer";
  return [
    body.instructions ?? "",
    ...messages.filter(isSystem).map(messageText),
    body.tools?.length ? JSON.stringify(body.tools) : "",
    ...messages.filter((message) => !isSystem(message)).map(messageText),
  ].join("");
}
