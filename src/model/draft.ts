import { estimateTokens } from "../base/text.ts";
import type { ChatRequest, Delta, RawCall, Reply, Timing, Usage } from "./types.ts";

/** Characters of one reply: far more than any model's window holds, so only a broken server gets there. */
const LONGEST_REPLY = 32 * 2 ** 20;

/** Servers leave figures out, and Ollama has been seen to send a negative one. */
function sound<T extends object>(figures: T): Partial<T> {
  return Object.fromEntries(Object.entries(figures).filter(([, n]) => Number.isFinite(n) && n >= 0)) as Partial<T>;
}

/** A reply as it streams in. */
export class Draft {
  text = "";
  thinking = "";
  withheld = "";
  odds: Reply["odds"];
  readonly calls: RawCall[] = [];
  /** Unset until the server says why the reply ended. */
  stop: Reply["stop"] | undefined;
  readonly #request: ChatRequest;
  readonly #started = performance.now();
  #firstPiece: number | undefined;
  #characters = 0;
  #usage: Partial<Usage> = {};
  #timing: Partial<Timing> = {};

  constructor(request: ChatRequest) {
    this.#request = request;
  }

  /** Whether the client should hang up. */
  get halted(): boolean {
    return this.stop === "halted" || this.#characters > LONGEST_REPLY;
  }

  add(kind: Delta["kind"], text: string): void {
    if (this.halted || (!text && kind !== "call")) return;
    this.#firstPiece ??= performance.now();
    this.#characters += text.length;
    if (kind !== "call") this[kind] += text;
    if (this.#request.onDelta?.({ kind, text }) === "stop") this.stop = "halted";
  }

  end(stop: Reply["stop"]): void {
    this.stop ??= stop;
  }

  measure(usage: Partial<Usage>, timing: Partial<Timing>): void {
    Object.assign(this.#usage, sound(usage));
    Object.assign(this.#timing, sound(timing));
  }

  finish(failure?: { stop: Reply["stop"]; error: string }): Reply {
    const { text, thinking, calls, withheld } = this;
    const { messages, tools = [] } = this.#request;
    const now = performance.now();
    const firstPiece = this.#firstPiece ?? now;
    const unfinished = this.halted
      ? { stop: "length" as const }
      : { stop: "cut" as const, error: "the stream ended before the reply did" };
    const counted = this.#usage.read !== undefined && this.#usage.written !== undefined;
    const json = (items: readonly unknown[]) => (items.length > 0 ? JSON.stringify(items) : "");
    return {
      text,
      thinking,
      calls,
      ...(this.odds && { odds: this.odds }),
      ...(withheld.trim() && { withheld }),
      ...(failure ?? (this.stop ? { stop: this.stop } : unfinished)),
      usage: {
        read: this.#usage.read ?? estimateTokens(messages.map(({ content }) => content).join("\n") + json(tools)),
        cached: this.#usage.cached ?? 0,
        written: this.#usage.written ?? estimateTokens(thinking + text + json(calls)),
      },
      timing: { loadMs: 0, readMs: firstPiece - this.#started, writeMs: now - firstPiece, ...this.#timing },
      ...(!counted && { estimated: true }),
      ...(this.#usage.cached !== undefined && { tellsCached: true }),
    };
  }
}
