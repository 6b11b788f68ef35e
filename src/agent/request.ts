import { messageOf, SatyrnError } from "../base/errors.ts";
import { estimateTokens } from "../base/text.ts";
import type { Mode } from "../config/choices.ts";
import { maskSecrets } from "../guard/secrets.ts";
import { compact, fullAt, type Keep } from "./compact.ts";
import { type Briefed, brief, handOver, standingContext } from "./context/compose.ts";
import type { EndReason, ResultEvent } from "./events.ts";
import type { Parts } from "./parts.ts";
import { modeNote, stepsOf } from "./plan.ts";
import { type Surroundings, Tally, Turn } from "./turn.ts";

/** What outlasts one request. */
export interface Memory {
  /** All that the person has asked. */
  requests: string[];
  /** Typed during a request, and not yet delivered. */
  queued: string[];
  /** For the model, with the next request. */
  notes: string[];
  /** The mode that the model was last told of, and the one that an approved plan is carried out in. */
  toldMode: Mode | undefined;
  workingMode: Mode;
  changed: Set<string>;
  /** What the last request that changed anything changed. */
  recent: string[];
}

/** The share of the window that a compaction leaves in use; less after the server has refused a prompt. */
const SHARE = { usual: 0.45, forced: 0.25 };

const MOST_RECENT = 3;

export function whatToKeep(parts: Parts, memory: Memory, current: number): Keep {
  return { briefing: standingContext(parts), requests: memory.requests, current, changed: [...memory.changed] };
}

/** One request of the person's, from their words to the closing report. */
export class Request implements Surroundings {
  readonly tally = new Tally();
  readonly signal: AbortSignal;
  private readonly parts: Parts;
  private readonly memory: Memory;
  private readonly first: number;
  private readonly over = new AbortController();
  private hasCheckpoint = false;

  constructor(parts: Parts, memory: Memory, signal: AbortSignal) {
    this.parts = parts;
    this.memory = memory;
    this.signal = signal;
    this.first = memory.requests.length;
  }

  get recent(): string[] {
    return this.memory.recent.slice(0, MOST_RECENT);
  }

  async run(text: string): Promise<Omit<ResultEvent, "conversation">> {
    const { history, checkpoints } = this.parts;
    const { tally, signal } = this;
    let reason: EndReason;
    let error: ResultEvent["error"];
    try {
      reason = await this.work(text, true);
      if (reason === "done") reason = await this.followPlan();
    } catch (cause) {
      reason = !signal.aborted ? "error" : signal.reason?.name === "TimeoutError" ? "timeout" : "interrupted";
      if (!signal.aborted)
        error = { message: messageOf(cause), hint: cause instanceof SatyrnError ? cause.hint : undefined };
      history.close("Not run.");
    }
    this.over.abort();
    const seen = this.hasCheckpoint ? await checkpoints.end().catch(() => [...tally.written]) : [];
    const changed = [...new Set([...seen, ...[...tally.written].filter((path) => path.startsWith("/"))])].sort();
    for (const path of changed) this.memory.changed.add(path);
    if (changed.length > 0) this.memory.recent = changed;
    const { text: said, turns, usage, timing, repaired, refused } = tally;
    const checks = [...tally.verdicts].map(([command, passed]) => ({ command, passed }));
    return { type: "result", reason, text: said, turns, usage, timing, repaired, changed, checks, refused, error };
  }

  private async work(text: string, isTyped: boolean): Promise<EndReason> {
    const { parts, signal } = this;
    if (isTyped) this.refuseTooLong(text);
    const briefed = await brief(text, parts, signal);
    const turn = new Turn(parts, this, [...this.memory.requests.slice(this.first), text].join("\n"), briefed);
    if (isTyped)
      this.accept(
        text,
        briefed.attacher.found.map(({ path }) => path),
      );
    const before = [
      ...briefed.context,
      ...this.takeNotes(),
      ...(briefed.isHeldBack ? [] : handOver(briefed.attacher, parts)),
      ...(await this.extras(text)),
    ];
    parts.history.add({
      role: "user",
      content: maskSecrets([...before, await turn.opening(), text].filter(Boolean).join("\n\n")),
    });
    // The model is about to take seconds, which is time enough for this.
    if (isTyped && parts.guard.mode !== "read-only")
      void parts.checkpoints.prepare(AbortSignal.any([signal, this.over.signal]));
    return turn.run();
  }

  private refuseTooLong(text: string): void {
    const { history, speaker, emit } = this.parts;
    const [tokens, room] = [estimateTokens(text), fullAt(speaker.window) - history.prefixTokens];
    if (tokens <= room * 1.2) return;
    // Masking and storing megabytes would hold up the refusal.
    emit({ type: "user", text: text.slice(0, speaker.window * 10), attached: [] });
    throw new SatyrnError(
      `The request takes about ${tokens} tokens, and the window has room for ${Math.max(0, room)}.`,
      "Put the long part in a file and name it, or give a larger --context.",
    );
  }

  private accept(text: string, attached: string[]): void {
    this.parts.emit({ type: "user", text, attached });
    this.memory.requests.push(maskSecrets(text));
  }

  private async extras(text: string): Promise<string[]> {
    const attached = await Promise.all(this.parts.extensions.map((extension) => extension.attach?.(text)));
    return attached.filter((part) => part !== undefined);
  }

  private takeNotes(): string[] {
    const { memory } = this;
    const note = modeNote(memory.toldMode, this.parts.guard.mode);
    memory.toldMode = this.parts.guard.mode;
    return [...memory.notes.splice(0), ...(note ? [note] : [])];
  }

  /** In plan mode, puts the plan to the person, and carries out an approved one a step at a time. */
  private async followPlan(): Promise<EndReason> {
    const { guard, person, emit } = this.parts;
    const steps = stepsOf(this.tally.text);
    if (guard.mode !== "plan" || !person || steps.length === 0) return "done";
    const { approved, note } = await person.reviewPlan(this.tally.text, this.signal);
    if (!approved) {
      const revised = note ? await this.work(note, true) : undefined;
      return revised === "done" ? this.followPlan() : (revised ?? "done");
    }
    guard.mode = this.memory.workingMode;
    emit({ type: "mode", mode: guard.mode });
    this.memory.requests.push(`The approved plan:\n${this.tally.text}\n${note ?? ""}`.trim());
    this.memory.notes.push(`The plan is approved. ${note ?? ""}`.trim());
    for (const [index, step] of steps.entries()) {
      emit({ type: "plan", steps: structuredClone(steps) });
      const reason = await this.work(`Do step ${index + 1} only: ${step.text}`, false);
      if (reason !== "done") return reason;
      step.done = true;
    }
    emit({ type: "plan", steps });
    return "done";
  }

  async makeRoom(force = false): Promise<void> {
    const { parts, memory } = this;
    const { history, speaker, emit } = parts;
    const before = history.tokens;
    if (!force && before <= fullAt(speaker.window)) return;
    emit({ type: "phase", phase: "compacting" });
    for (const path of this.tally.written) memory.changed.add(path);
    // A refused prompt shows that the window is smaller than it was thought to be.
    const share = force ? SHARE.forced * Math.min(1, (2 * before) / speaker.window) : SHARE.usual;
    await compact(history, speaker, whatToKeep(parts, memory, memory.requests.length - this.first), share, this.signal);
    memory.toldMode = undefined;
    if (history.tokens < before)
      emit({ type: "notice", text: `Compacted the conversation from about ${before} tokens to ${history.tokens}.` });
    if (history.tokens > speaker.window * 0.95) {
      throw new SatyrnError(
        `The request does not fit a window of ${speaker.window} tokens.`,
        "Give a larger --context, or a shorter request.",
      );
    }
  }

  async deliverQueued(): Promise<Briefed | undefined> {
    let briefed: Briefed | undefined;
    const texts = this.memory.queued.splice(0);
    const said: string[] = [];
    for (const text of texts) {
      this.refuseTooLong(text);
      briefed = await brief(text, this.parts, this.signal);
      const { attacher } = briefed;
      this.accept(
        text,
        attacher.found.map(({ path }) => path),
      );
      said.push(...handOver(attacher, this.parts), ...(await this.extras(text)), text);
    }
    const content = [...this.takeNotes(), ...said].join("\n\n");
    if (content) this.parts.history.add({ role: "user", content: maskSecrets(content) });
    return briefed;
  }

  async beforeChange(paths: string[]): Promise<void> {
    const { checkpoints } = this.parts;
    await checkpoints.begin(this.memory.requests[this.first] ?? "", paths);
    if (checkpoints.partial && !this.hasCheckpoint) {
      this.parts.emit({
        type: "notice",
        text: "This folder is too large to checkpoint whole: undo may miss what a command changes.",
      });
    }
    this.hasCheckpoint = true;
  }
}
