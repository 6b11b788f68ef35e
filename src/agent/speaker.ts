import { setTimeout } from "node:timers/promises";
import { codeOf } from "../base/errors.ts";
import { estimateTokens, formatSeconds } from "../base/text.ts";
import type { Effort } from "../config/choices.ts";
import { recordSpeed, type Speed, speedOf } from "../machine/speed.ts";
import type { Dialect } from "../model/dialects/dialect.ts";
import { native } from "../model/dialects/native.ts";
import { text } from "../model/dialects/text.ts";
import type { ChatRequest, Delta, Message, Model, Reply } from "../model/types.ts";
import type { AgentEvent, Phase } from "./events.ts";
import { type History, totalTokens } from "./history.ts";
import { isRunaway } from "./watch.ts";

const LOAD_POLL_MS = 1000;
const MOST_WRITTEN = 16_384;
const PHASES: Record<Delta["kind"], Phase> = { text: "writing", thinking: "thinking", call: "composing" };

export interface Asking
  extends Partial<Pick<ChatRequest, "maxTokens" | "effort" | "stop" | "opening" | "temperature" | "odds">> {
  signal: AbortSignal;
  /** Messages that follow the history in this request only. */
  extra?: readonly Message[];
  /** Words put in the model's mouth before the opening. They are neither shown nor part of the reply. */
  lead?: string;
  /** Whether the reply so far, with its opening, is all that is needed. */
  isEnough?(text: string): boolean;
  /** Keeps the reply off the screen. */
  quiet?: boolean;
  warming?: boolean;
}

export type Spoken = Reply & { runaway: boolean };

/** Sends the history to the model, and keeps account of the window, the cache and the machine's speed. */
export class Speaker {
  speed: Speed;
  effort: Effort;
  readonly model: Model;
  private readonly history: History;
  private readonly emit: (event: AgentEvent) => void;
  private readonly reconnect: (model: Model) => Promise<Model>;
  private client: Model;
  /** The prompt tokens that the server should still hold; undefined before the first request. */
  private held: number | undefined;

  constructor(
    model: Model,
    history: History,
    emit: (event: AgentEvent) => void,
    reconnect: (model: Model) => Promise<Model>,
    effort?: Effort,
  ) {
    this.model = this.client = model;
    this.history = history;
    this.emit = emit;
    this.reconnect = reconnect;
    this.effort = effort ?? model.info.efforts[0] ?? "off";
    this.speed = speedOf(model.info.url, model.info.name);
  }

  get dialect(): Dialect {
    return this.history.prefix.dialect === "text" ? text : native;
  }

  get window(): number {
    return this.model.info.context;
  }

  /** The tokens that the model reads in `seconds`, but no more than a share of the window. */
  budget(seconds: number, share: number): number {
    return Math.floor(Math.min(this.window * share, Math.max(seconds * 12, seconds * this.speed.read)));
  }

  /** After the history was rewritten, the server holds only the prefix. */
  forgetCache(): void {
    this.held = Math.min(this.held ?? 0, this.history.prefixTokens);
  }

  async ask(asking: Asking): Promise<Spoken> {
    const { extra = [], lead = "", opening = "", quiet, warming } = asking;
    const size = this.history.tokens + totalTokens(extra) + estimateTokens(lead + opening);
    const tokens = Math.max(1, size - (this.held ?? 0));
    const reading = { type: "phase", phase: "reading", warming, tokens, seconds: tokens / this.speed.read } as const;
    const isLoading = this.held === undefined && (await this.client.isLoaded()) === false;
    if (isLoading) this.emit({ type: "phase", phase: "loading", warming });
    else if (!quiet || warming || lead) this.emit(reading);
    const waiting = new AbortController();
    if (isLoading)
      this.loaded(waiting.signal).then(
        () => this.emit(reading),
        () => {},
      );

    const said = { text: opening, thinking: "", call: "" };
    let phase: Phase | undefined;
    let checkAt = 0;
    let runaway = false;
    const onDelta = (delta: Delta) => {
      waiting.abort();
      said[delta.kind] += delta.text;
      const isEnough = delta.kind === "text" && asking.isEnough?.(said.text);
      // An opened reply is an action in the making, and is shown as one.
      const kind = opening && delta.kind === "text" ? "call" : delta.kind;
      if (!quiet && !isEnough) {
        if (phase !== PHASES[kind]) this.emit({ type: "phase", phase: PHASES[kind] });
        this.emit({ type: "delta", kind, text: !phase && opening ? `\n${opening}${delta.text}` : delta.text });
        phase = PHASES[kind];
      }
      const length = said.text.length + said.thinking.length + said.call.length;
      if (length > checkAt) [runaway, checkAt] = [isRunaway(said[delta.kind]), length + Math.max(200, length / 20)];
      return runaway || isEnough ? "stop" : undefined;
    };
    const { system, tools } = this.history.prefix;
    const reply = await this.chat({
      messages: this.dialect.render([{ role: "system", content: system }, ...this.history.messages, ...extra]),
      tools: this.dialect.sendsTools ? tools : undefined,
      maxTokens: Math.max(1, Math.min(asking.maxTokens ?? MOST_WRITTEN, this.window - size - 16)),
      effort: asking.effort ?? this.effort,
      stop: asking.stop,
      opening: lead + opening || undefined,
      temperature: asking.temperature,
      odds: asking.odds,
      signal: asking.signal,
      onDelta,
      onBusy: (seconds) =>
        this.emit({ type: "notice", text: `The server is busy. Trying again in ${formatSeconds(seconds)}.` }),
    }).finally(() => waiting.abort());
    this.account(reply, size, extra.length === 0 && !lead);
    return { ...reply, text: opening + reply.text, runaway };
  }

  /** The server says nothing between loading and reading, so it is asked. */
  private async loaded(signal: AbortSignal): Promise<void> {
    do await setTimeout(LOAD_POLL_MS, undefined, { signal });
    while (!(await this.client.isLoaded()));
    signal.throwIfAborted();
  }

  /** A server that has died is started again, once. */
  private async chat(request: ChatRequest): Promise<Reply> {
    try {
      return await this.client.chat(request);
    } catch (error) {
      if (codeOf(error) !== "ECONNREFUSED") throw error;
      this.client = await this.reconnect(this.client);
      this.held = 0;
      return this.client.chat(request);
    }
  }

  private account({ usage, timing, stop, estimated, tellsCached }: Reply, size: number, isHistory: boolean): void {
    const held = this.held;
    if (estimated) usage.read = size;
    const isCounted = !estimated && (isHistory ? this.history.calibrate(usage.read) : usage.read > size * 0.4);
    this.held = stop === "cut" ? 0 : (usage.read || size) + usage.written;
    // Older servers do not say what they reused. They reuse all that they were sent before.
    if (!tellsCached && held && (isCounted || estimated)) usage.cached = Math.min(held, usage.read - 1);
    const fresh = usage.read - usage.cached;
    const isTelling = isCounted && (held !== undefined || usage.cached > 0) && fresh >= 200 && timing.readMs > 0;
    const read = isTelling ? (fresh * 1000) / timing.readMs : undefined;
    const write =
      isCounted && usage.written >= 40 && timing.writeMs > 0 ? (usage.written * 1000) / timing.writeMs : undefined;
    if (!read && !write) return;
    const { url, name } = this.model.info;
    recordSpeed(url, name, { read, write });
    this.speed = speedOf(url, name);
  }
}
