import { estimateTokens } from "../../base/text.ts";
import type { Timing, Usage } from "../../model/types.ts";
import type { Exchange } from "./proxy.ts";
import { type ReplyFacts, readReply } from "./reply.ts";
import { type Conditions, conditionsOf, isWarmUp, promptText } from "./request.ts";

/** What one run cost, counted the same way for every agent. */
export interface Count {
  turns: number;
  usage: Usage;
  timing: Timing;
  /** Of the first turn. An agent may change them later, such as to think after a failure. */
  conditions?: Conditions;
}

/** What the server holds after an exchange. */
interface Held {
  prompt: string;
  reply: string;
  usage: Usage;
}

export function sharedLength(one: string, other: string): number {
  let length = 0;
  while (length < one.length && one[length] === other[length]) length++;
  return length;
}

/** The share of `tokens` that falls in the first `length` characters of `text`. */
function tokensWithin(text: string, length: number, tokens: number): number {
  if (length >= text.length) return tokens;
  return Math.round((tokens * estimateTokens(text.slice(0, length))) / estimateTokens(text));
}

/** For a server that does not say what it reused: the longest start that it shares with the last exchange. */
function reused(prompt: string, held: Held): number {
  const shared = sharedLength(prompt, held.prompt + held.reply);
  const ofPrompt = tokensWithin(held.prompt, shared, held.usage.read);
  const beyond = shared - held.prompt.length;
  return beyond > 0 ? ofPrompt + tokensWithin(held.reply, beyond, held.usage.written) : ofPrompt;
}

function usageOf(prompt: string, facts: ReplyFacts, recounted: number | undefined, held: Held | undefined): Usage {
  const scale = held?.prompt ? held.usage.read / estimateTokens(held.prompt) : 1;
  const read = facts.read ?? recounted ?? Math.round(estimateTokens(prompt) * scale);
  const cached = facts.cached ?? (held ? reused(prompt, held) : 0);
  return { read, cached: Math.min(cached, read), written: facts.written ?? facts.pieces };
}

/** The server's own timing, or else the clock: reading until the first byte, then writing. */
function timingOf({ firstMs, totalMs }: Exchange, facts: ReplyFacts): Timing {
  return facts.timing ?? { loadMs: 0, readMs: firstMs ?? totalMs, writeMs: totalMs - (firstMs ?? totalMs) };
}

function addTo<Key extends string>(total: Record<Key, number>, part: Record<Key, number>): void {
  for (const key in total) total[key] += part[key];
}

/**
 * Adds up a run. `warmUp` is what the server had read beforehand, and `recounted` gives the prompt sizes of replies
 * that ended before the server reported them.
 */
export function count(
  exchanges: readonly Exchange[],
  { warmUp, recounted }: { warmUp?: Exchange; recounted?: ReadonlyMap<Exchange, number> } = {},
): Count {
  const total: Count = {
    turns: 0,
    usage: { read: 0, cached: 0, written: 0 },
    timing: { loadMs: 0, readMs: 0, writeMs: 0 },
  };
  let held: Held | undefined;
  for (const exchange of warmUp ? [warmUp, ...exchanges] : exchanges) {
    if ((exchange.status ?? 0) >= 400) continue;
    const facts = readReply(exchange.reply);
    const prompt = promptText(exchange.request);
    held = { prompt, reply: facts.text, usage: usageOf(prompt, facts, recounted?.get(exchange), held) };
    if (exchange === warmUp) continue;
    addTo(total.usage, held.usage);
    addTo(total.timing, timingOf(exchange, facts));
    if (isWarmUp(exchange.request)) continue;
    total.turns++;
    total.conditions ??= conditionsOf(exchange.request);
  }
  return total;
}
