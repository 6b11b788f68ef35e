import { estimateTokens } from "../base/text.ts";
import type { Message, ToolCall } from "../model/types.ts";
import type { Log, Prefix } from "./log.ts";

/** What a chat template adds around one message. */
const FRAME_TOKENS = 6;
const STOPPED = "(stopped)";

const sizes = new WeakMap<Message, number>();

export function tokensOf(message: Message): number {
  let tokens = sizes.get(message);
  if (tokens === undefined) {
    const extra = message.role === "assistant" ? (message.thinking ?? "") + JSON.stringify(message.calls ?? "") : "";
    tokens = estimateTokens(message.content + extra) + FRAME_TOKENS;
    sizes.set(message, tokens);
  }
  return tokens;
}

export function totalTokens(messages: readonly Message[]): number {
  return messages.reduce((sum, message) => sum + tokensOf(message), 0);
}

/** All that the model has been sent. It only grows, so that the server's cache holds, until it is compacted. */
export class History {
  messages: Message[] = [];
  prefix: Prefix;
  /** The server's count of the prompt, as a share of the estimate for the same prompt. */
  private scale = 1;
  private measured = 0;
  private readonly log: Log;

  /** A resumed conversation keeps its prefix, unless it now has another dialect or other tools. */
  constructor(log: Log, fresh: Prefix) {
    this.log = log;
    for (const entry of log.past) {
      if (entry.type === "message") this.messages.push(entry.message);
      if (entry.type === "compacted") this.messages = [...entry.messages];
    }
    const stored = log.past.findLast((entry) => entry.type === "prefix");
    const shape = ({ dialect, tools }: Prefix) => [dialect, ...tools.map(({ name }) => name)].join();
    this.prefix = stored ?? fresh;
    if (!stored || shape(stored) !== shape(fresh)) this.setPrefix(fresh);
    const last = log.past.findLast(({ type }) => type === "user" || type === "result");
    if (last?.type === "user") this.close("Interrupted: it may or may not have run.");
  }

  setPrefix(prefix: Prefix): void {
    this.prefix = prefix;
    this.log.append({ ...prefix, type: "prefix" });
  }

  add(message: Message): void {
    this.messages.push(message);
    this.log.append({ type: "message", message });
  }

  replace(messages: Message[]): void {
    this.messages = messages;
    this.measured = 0;
    this.log.append({ type: "compacted", messages });
  }

  /** Answers the calls that have no result, or else stands in for a reply that never came, so that roles alternate. */
  close(why: string): void {
    const at = this.messages.findLastIndex(({ role }) => role !== "tool");
    const last = this.messages[at];
    const calls: ToolCall[] = (last?.role === "assistant" && last.calls?.slice(this.messages.length - at - 1)) || [];
    for (const { id, name } of calls) this.add({ role: "tool", callId: id, name, content: why });
    if (this.messages.length > 0 && this.messages.at(-1)?.role !== "assistant")
      this.add({ role: "assistant", content: STOPPED });
  }

  get prefixTokens(): number {
    const { system, tools, dialect } = this.prefix;
    return estimateTokens(system + (dialect === "native" ? JSON.stringify(tools) : "")) + FRAME_TOKENS;
  }

  /** The size of the next prompt: the server's own count for what it has seen, and an estimate for the rest. */
  get tokens(): number {
    const estimate = this.prefixTokens + totalTokens(this.messages);
    const known = Math.min(this.measured, estimate);
    return Math.ceil(known * this.scale + (estimate - known) * Math.max(1, this.scale));
  }

  /** Takes the server's count of the prompt just sent. False when it is too far from the estimate to be one. */
  calibrate(counted: number): boolean {
    const estimate = this.prefixTokens + totalTokens(this.messages);
    if (counted < estimate * 0.4 || counted > estimate * 5) return false;
    [this.scale, this.measured] = [counted / estimate, estimate];
    return true;
  }

  /** Whether every line of `text` stands somewhere in what the model can see. */
  hasShown(lines: readonly string[]): boolean {
    const seen = this.messages.map(({ content }) => content).join("\n");
    return lines.every((line) => seen.includes(line.trim()));
  }
}
