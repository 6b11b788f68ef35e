import { estimateTokens } from "../base/text.ts";
import type { Message, ToolCall } from "../model/types.ts";
import { capText } from "../workspace/output.ts";
import { type History, tokensOf, totalTokens } from "./history.ts";
import type { Speaker } from "./speaker.ts";

const DROPPED = "(output dropped)";
const SMALL_TOKENS = 40;
const SUMMARY_REQUEST =
  "Summarise the conversation so far in a few lines: what was decided, what was done, and what is left. Use no tool.";

/** What must come through a compaction whole. */
export interface Keep {
  /** The project's instructions. */
  briefing: string;
  /** What the person has asked, oldest first. The last `current` are the request under way. */
  requests: readonly string[];
  current: number;
  changed: readonly string[];
}

/** The prompt size at which to compact: it leaves room for a reply, scaled to the window. */
export function fullAt(window: number): number {
  return window - Math.min(Math.floor(window / 4), 8192);
}

function describe({ name, arguments: args }: ToolCall): string {
  return `${name} ${String(args.path ?? args.command ?? args.pattern ?? "").slice(0, 100)}`;
}

/** A message without its bulk: a tool's output, or thinking. */
function slim(message: Message): Message {
  if (message.role === "tool" && tokensOf(message) > SMALL_TOKENS) return { ...message, content: DROPPED };
  return message.role === "assistant" && message.thinking ? { ...message, thinking: undefined } : message;
}

/** Where the newest whole steps that fit in `tokens` begin. */
function startOfRecent(messages: readonly Message[], tokens: number): number {
  let start = messages.length;
  let used = 0;
  for (let at = messages.length - 1; at > 0; at--) {
    used += tokensOf(messages[at] as Message);
    if (used > tokens) break;
    if (messages[at]?.role === "assistant") start = at;
  }
  return start;
}

/** The newest of `texts` that fit in `tokens`. */
function newest(texts: readonly string[], tokens: number): string[] {
  let left = tokens;
  return texts.slice(
    texts.findLastIndex((text) => {
      left -= estimateTokens(text) + 2;
      return left < 0;
    }) + 1,
  );
}

/** The model's own summary, read from its cache. Empty when it gives none. */
async function summarise(speaker: Speaker, tokens: number, signal: AbortSignal): Promise<string> {
  const extra: Message[] = [{ role: "user", content: SUMMARY_REQUEST }];
  try {
    const reply = await speaker.ask({
      extra,
      maxTokens: tokens,
      effort: speaker.model.info.efforts[0],
      quiet: true,
      signal,
    });
    return reply.calls.length > 0 || reply.runaway ? "" : capText(reply.text.trim(), tokens);
  } catch {
    signal.throwIfAborted();
    return "";
  }
}

/** One message that stands for all that is dropped. Tool steps are listed in code; only talk needs the model. */
async function digest(
  old: readonly Message[],
  keep: Keep,
  room: number,
  speaker: Speaker,
  signal: AbortSignal,
): Promise<Message> {
  const talk = old.filter((message) => message.role === "assistant" && !message.calls?.length);
  const summary =
    totalTokens(talk) > room / 8 ? await summarise(speaker, Math.min(400, Math.floor(room / 6)), signal) : "";
  const steps = old.flatMap((message) => (message.role === "assistant" ? (message.calls ?? []).map(describe) : []));
  const split = keep.requests.length - keep.current;
  const section = (title: string, lines: readonly string[]) =>
    lines.length > 0 ? `${title}\n${lines.join("\n")}` : "";
  const parts = [
    keep.briefing,
    section("Earlier requests:", newest(keep.requests.slice(0, split), room / 5)),
    section("Summary so far:", summary ? [summary] : []),
    section("Files changed so far:", newest(keep.changed, room / 12)),
    section("The last steps taken:", newest(steps, room / 8)),
    section("The request:", keep.requests.slice(split)),
  ];
  return { role: "user", content: parts.filter(Boolean).join("\n\n") };
}

/**
 * Brings the history down to `share` of the window in one batch, since any change costs the whole cache.
 * Old tool output goes first; if that is not enough, old steps give way to a digest.
 */
export async function compact(
  history: History,
  speaker: Speaker,
  keep: Keep,
  share: number,
  signal: AbortSignal,
): Promise<void> {
  const { messages } = history;
  const scale = Math.max(1, history.tokens / (history.prefixTokens + totalTokens(messages)));
  const room = Math.max(200, (speaker.window * share) / scale - history.prefixTokens);
  const recent = startOfRecent(messages, room / 2);
  const lastStep = messages.findLastIndex(({ role }) => role === "assistant");
  // The newest results are what the model is about to act on, so they are cut rather than dropped.
  const cut = (message: Message): Message =>
    message.role === "tool"
      ? { ...message, content: capText(message.content, Math.max(30, room / 2 / (messages.length - lastStep))) }
      : message;
  const slimmed = messages.map((message, at) =>
    at >= recent ? message : at > lastStep ? cut(message) : slim(message),
  );
  if (totalTokens(slimmed) <= room) history.replace(slimmed);
  else {
    const start = startOfRecent(slimmed, room * 0.6);
    history.replace([await digest(messages.slice(0, start), keep, room, speaker, signal), ...slimmed.slice(start)]);
  }
  speaker.forgetCache();
}
