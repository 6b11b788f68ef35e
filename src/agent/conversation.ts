import { SatyrnError } from "../base/errors.ts";
import { estimateTokens } from "../base/text.ts";
import type { Effort, Mode } from "../config/choices.ts";
import { maskSecrets } from "../guard/secrets.ts";
import { isMetered } from "../model/providers.ts";
import type { Message, Model } from "../model/types.ts";
import { describeReport } from "../workspace/checkpoints/report.ts";
import { compact } from "./compact.ts";
import { fenced } from "./context/attach.ts";
import { brief } from "./context/compose.ts";
import type { AgentEvent, LoggedEvent, ResultEvent } from "./events.ts";
import { Executor } from "./executor.ts";
import { History, totalTokens } from "./history.ts";
import { isEvent, type Log } from "./log.ts";
import type { Equipment, Parts } from "./parts.ts";
import { modeNote } from "./plan.ts";
import { buildPrefix } from "./prompts.ts";
import { type Memory, Request, whatToKeep } from "./request.ts";
import { Speaker } from "./speaker.ts";
import type { ContextReport, Conversation } from "./types.ts";

const LIVE = new Set(["phase", "delta", "tool_start", "tool_output", "file_change"]);
const isLogged = (event: AgentEvent): event is LoggedEvent => !LIVE.has(event.type);

/** An event with keys masked in every text of it. */
function masked<T>(value: T): T {
  return JSON.parse(JSON.stringify(value), (_, part) => (typeof part === "string" ? maskSecrets(part) : part));
}

export interface Setting extends Equipment {
  log: Log;
  model: Model;
  effort?: Effort;
  /** Starts the model's server again where that is satyrn's to do. */
  revive(model: Model): Promise<Model>;
  close(): Promise<void>;
}

/** A conversation with satyrn's own agent. */
export class AgentConversation implements Conversation {
  readonly past: LoggedEvent[];
  private readonly setting: Setting;
  private readonly parts: Parts;
  private readonly memory: Memory;
  private readonly listeners = new Set<(event: AgentEvent) => void>();
  private readonly closing = new AbortController();
  private warming: { stop: AbortController; done: Promise<void> } | undefined;
  /** The history's length and the context that the last warm-up sent. */
  private warmed = "";
  private loggedSeen = "{}";
  private isBusy = false;

  constructor(setting: Setting) {
    const { log, model, tools, guard, files } = setting;
    const emit = (event: AgentEvent) => this.emit(event);
    const history = new History(log, buildPrefix(model.info, tools));
    const speaker = new Speaker(model, history, emit, setting.revive, setting.effort);
    this.setting = setting;
    this.parts = { ...setting, history, speaker, emit, executor: new Executor({ ...setting, emit }) };
    this.past = log.past.filter(isEvent);
    this.memory = {
      requests: this.past.flatMap((event) => (event.type === "user" ? event.text : [])),
      changed: new Set(this.past.flatMap((event) => (event.type === "result" ? event.changed : []))),
      recent:
        this.past
          .flatMap((event) => (event.type === "result" && event.changed.length > 0 ? [event.changed] : []))
          .at(-1) ?? [],
      queued: [],
      notes: [],
      toldMode: this.past.findLast((event) => event.type === "mode")?.mode,
      workingMode: guard.mode === "plan" || guard.mode === "read-only" ? "auto" : guard.mode,
    };
    const seen = log.past.findLast((entry) => entry.type === "seen")?.files ?? {};
    for (const [path, hash] of Object.entries(seen)) files.seen.set(path, hash);
    if (modeNote(this.memory.toldMode, guard.mode)) log.append({ type: "mode", mode: guard.mode });
  }

  get id() {
    return this.setting.log.id;
  }

  get folder() {
    return this.parts.files.folder;
  }

  get model() {
    return this.parts.speaker.model.info;
  }

  get mode() {
    return this.parts.guard.mode;
  }

  get effort() {
    return this.parts.speaker.effort;
  }

  get commands() {
    return this.parts.extensions.flatMap(({ commands }) => commands ?? []);
  }

  subscribe(listener: (event: AgentEvent) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  private emit(given: AgentEvent): void {
    const event = isLogged(given) ? masked(given) : given;
    if (isLogged(event)) this.setting.log.append(event);
    for (const listener of this.listeners) listener(event);
  }

  async warm(draft = "", { prefixOnly = false } = {}): Promise<void> {
    const before = this.warming;
    await before?.done;
    if (this.isBusy || isMetered(this.model) || this.warming !== before) return;
    const stop = new AbortController();
    const done = this.readAhead(draft, prefixOnly, AbortSignal.any([stop.signal, this.closing.signal])).catch(() => {});
    this.warming = { stop, done };
    await done;
  }

  private async readAhead(draft: string, prefixOnly: boolean, signal: AbortSignal): Promise<void> {
    const { speaker, history } = this.parts;
    const briefed = prefixOnly ? undefined : await brief(draft, this.parts, signal);
    const attached = briefed?.attacher.found.filter(({ text }) => text).map(fenced) ?? [];
    const content = maskSecrets([...(briefed?.context ?? []), ...this.memory.notes, ...attached, ""].join("\n\n"));
    const isNew =
      !this.warmed.startsWith(`${history.messages.length}:${content}`) && (content !== "" || this.warmed === "");
    if (!isNew || history.tokens + estimateTokens(content) > speaker.window * 0.9) return;
    this.warmed = `${history.messages.length}:${content}`;
    try {
      await speaker.ask({
        extra: [{ role: "user", content: content || "." }],
        maxTokens: 1,
        quiet: true,
        warming: true,
        signal,
      });
    } finally {
      if (!this.isBusy) this.emit({ type: "phase", phase: "idle" });
    }
  }

  /** Runs one thing at a time. A warm-up under way is left to finish, since the request starts with what it reads. */
  private async exclusively<T>(work: () => Promise<T>): Promise<T> {
    this.isBusy = true;
    try {
      return await work();
    } finally {
      this.isBusy = false;
      this.warming?.stop.abort();
      this.emit({ type: "phase", phase: "idle" });
    }
  }

  async send(text: string, signal: AbortSignal): Promise<ResultEvent> {
    const { files } = this.parts;
    const request = new Request(this.parts, this.memory, AbortSignal.any([signal, this.closing.signal]));
    const result = masked({ ...(await this.exclusively(() => request.run(text))), conversation: this.id });
    const seen = Object.fromEntries(files.seen);
    if (JSON.stringify(seen) !== this.loggedSeen) this.setting.log.append({ type: "seen", files: seen });
    this.loggedSeen = JSON.stringify(seen);
    this.warmed ||= "0";
    this.emit(result);
    return result;
  }

  queue(text: string): void {
    this.memory.queued.push(text);
  }

  unqueue(): string[] {
    return this.memory.queued.splice(0);
  }

  shell(command: string, signal: AbortSignal): Promise<void> {
    const { executor, commands, speaker } = this.parts;
    const options = { signal, budget: speaker.budget(60, 0.2) };
    const call = { name: "bash", arguments: { command } };
    return this.exclusively(async () => {
      this.emit({ type: "tool_call", ...call });
      this.emit({ type: "phase", phase: "running" });
      this.emit({ type: "tool_start", name: call.name, summary: command });
      const { content } = await executor.report(call, options, async () => {
        const onOutput = (text: string) => this.emit({ type: "tool_output", text });
        const { text, exitCode } = await commands.run(command, { ...options, sandboxed: false, onOutput });
        return {
          summary: command,
          failed: exitCode !== 0,
          content: [text, exitCode && `[Exit code ${exitCode}]`].filter(Boolean).join("\n") || "[Done, no output]",
        };
      });
      this.memory.notes.push(`I ran \`${command}\`:\n${content}`);
    });
  }

  setMode(mode: Mode): void {
    this.parts.guard.mode = mode;
    if (mode !== "plan" && mode !== "read-only") this.memory.workingMode = mode;
    this.emit({ type: "mode", mode });
  }

  setEffort(effort: Effort): void {
    this.parts.speaker.effort = effort;
  }

  async setModel(model: Model): Promise<void> {
    const { parts } = this;
    this.warming?.stop.abort();
    await parts.speaker.model.release();
    parts.history.setPrefix(buildPrefix(model.info, parts.tools));
    const effort = model.info.efforts.find((level) => level === this.effort && level !== this.model.efforts[0]);
    parts.speaker = new Speaker(model, parts.history, parts.emit, this.setting.revive, effort);
    this.warmed = "";
  }

  context(): ContextReport {
    const { history, speaker } = this.parts;
    const of = (role: Message["role"]) => totalTokens(history.messages.filter((message) => message.role === role));
    const shares = {
      "System text and tools": history.prefixTokens,
      "Requests and attachments": of("user"),
      Replies: of("assistant"),
      "Tool results": of("tool"),
    };
    const scale = history.tokens / (history.prefixTokens + totalTokens(history.messages));
    const parts = Object.entries(shares).map(([name, share]) => ({
      name,
      tokens: Math.round(share * scale),
      seconds: (share * scale) / speaker.speed.read,
    }));
    return { window: speaker.window, used: history.tokens, parts };
  }

  compact(signal: AbortSignal): Promise<void> {
    const { history, speaker } = this.parts;
    if (history.messages.length === 0) throw new SatyrnError("There is nothing to compact.");
    return this.exclusively(async () => {
      const before = history.tokens;
      this.emit({ type: "phase", phase: "compacting" });
      const share = (history.prefixTokens + (before - history.prefixTokens) / 3) / speaker.window;
      await compact(history, speaker, whatToKeep(this.parts, this.memory, 0), share, signal);
      history.close("");
      this.warmed = "";
      this.memory.toldMode = undefined;
      this.emit({
        type: "notice",
        text: `Compacted the conversation from about ${before} tokens to ${history.tokens}.`,
      });
    });
  }

  async undo(): Promise<string> {
    return this.tellModel(describeReport(await this.parts.checkpoints.undo()));
  }

  async redo(): Promise<string> {
    return this.tellModel(describeReport(await this.parts.checkpoints.redo()));
  }

  private tellModel(report: string): string {
    this.memory.notes.push(`[${report}]`);
    return report;
  }

  async diff(): Promise<string> {
    return maskSecrets(await this.parts.checkpoints.diff());
  }

  async close(): Promise<void> {
    this.closing.abort();
    const { extensions, commands, speaker } = this.parts;
    await Promise.allSettled([
      commands.close(),
      speaker.model.release(),
      ...extensions.map((extension) => extension.close?.()),
    ]);
    await this.setting.close();
  }
}
