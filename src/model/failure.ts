import type { Reply } from "./types.ts";

/** What a server said in place of a reply. The status is 200 when it came inside the stream. */
export class ServerFailure extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

const OVERFLOW = new RegExp(
  [
    "exceed_context_size|context_length_exceeded|no user query found",
    "(exceeds?|exceeded|longer than|greater than|overflows?) (the |this )?(\\w+ |model's ){0,2}context",
    "context (size|length|window) (has been |is |was )?exceeded",
    "maximum (context|prompt) length|(prompt|input) is too long|context length (of|is) only",
    "maximum model length|cannot truncate prompt|request too large",
  ].join("|"),
  "i",
);
const MALFORMED =
  /pars(e|ing) (\w+ )?tool.?call|tool.?call pars|XML syntax error|failed to parse (JSON|input|XML)|tool_use_failed|invalid tool call arguments|does not match the expected \S+ format|invalid character '|unexpected end of JSON/i;
/** Failures that come with status 500, like a crash, and would come again: the model does not load, or cannot take this. */
const LASTING = new RegExp(
  [
    "requires more (system )?memory|out.of.memory|(unable|failed) to (load|allocate)",
    "error loading model|unknown model architecture|exceeds file size",
    "process has terminated|error starting llama-server|waiting for llama.(server|runner) to start",
    "requires --jinja|jinja exception|content_filter",
  ].join("|"),
  "i",
);

export const isOutOfQuota = (words: string) =>
  /insufficient_quota|credit balance|spending limit|any credits/i.test(words);

/** xAI gives a wrong key the status 400. */
export const isBadKey = ({ status, message }: ServerFailure) => status === 401 || /incorrect api key/i.test(message);

/** Whether the server turned a request away for what it holds. */
export const isRefusal = (error: unknown): error is ServerFailure =>
  error instanceof ServerFailure && [400, 404, 422].includes(error.status);

export const isUnknownModel = ({ status, message }: ServerFailure) =>
  status === 404 || (status === 400 && /model.* not (found|exist)/i.test(message));

/** How a reply ends after this failure, or undefined when asking again cannot help. */
export function stopAfter({ status, message }: ServerFailure): Reply["stop"] | undefined {
  // A quoted call can hold any words at all, so only what precedes it counts.
  const words = message.split(/raw='|at pos \d+:/, 1)[0] ?? "";
  if (status === 413 || OVERFLOW.test(words)) return "overflow";
  if (MALFORMED.test(words)) return "malformed";
  // Ollama has stopped a model that was writing one token over and over.
  if (/token repeat limit/.test(words)) return "length";
  return (status === 200 || status === 500) && !LASTING.test(words) ? "cut" : undefined;
}

/** The words of an error, which servers give as a string or as an object with a message and a code. */
export function wordsOf(error: unknown): string {
  if (typeof error !== "object" || error === null) return String(error);
  const { error: inner, message, detail, code, type } = error as Record<string, unknown>;
  if (inner) return wordsOf(inner);
  const words = message ?? detail;
  if (typeof words !== "string") return JSON.stringify(error);
  const label = [code, type].find((value) => typeof value === "string" && /context|quota|tool_use/.test(value));
  return label ? `${words} (${label})` : words;
}

export function failureFrom(status: number, body: string): ServerFailure {
  try {
    return new ServerFailure(status, wordsOf(JSON.parse(body)));
  } catch {
    return new ServerFailure(status, body.trim());
  }
}
