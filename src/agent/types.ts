import type { Effort, Mode } from "../config/choices.ts";
import type { Model, ModelInfo } from "../model/types.ts";
import type { AgentEvent, LoggedEvent, ResultEvent } from "./events.ts";
import type { FileChange, SlashCommand } from "./tool.ts";

export interface ApprovalRequest {
  tool: string;
  summary: string;
  /** Why the guard asks. */
  reason: string;
  arguments: Record<string, unknown>;
  change?: FileChange;
  /** What "always" would store; empty when it is not offered. */
  remember: string[];
}

export type Approval = { answer: "once" | "always" } | { answer: "no"; reason?: string };

/** The person, where there is one. Without, every question counts as a refusal. */
export interface Person {
  approve(request: ApprovalRequest, signal: AbortSignal): Promise<Approval>;
  /** Not approved and with a note, the plan is revised; with none, the turn ends. */
  reviewPlan(plan: string, signal: AbortSignal): Promise<{ approved: boolean; note?: string }>;
}

export interface ContextReport {
  window: number;
  used: number;
  /** Where the tokens went, and the seconds that reading them afresh takes. */
  parts: { name: string; tokens: number; seconds: number }[];
}

/** All that a front end needs. One of `send`, `shell`, `compact`, `undo` and `redo` runs at a time. */
export interface Conversation {
  readonly id: string;
  /** The working folder. */
  readonly folder: string;
  readonly model: ModelInfo;
  readonly mode: Mode;
  readonly effort: Effort;
  /** What happened before it was resumed. */
  readonly past: readonly LoggedEvent[];
  /** Commands that extensions add. */
  readonly commands: readonly SlashCommand[];
  subscribe(listener: (event: AgentEvent) => void): () => void;
  /** Loads the model and has it read all that is known so far, with the files that `draft` names. Never rejects. */
  warm(draft?: string, options?: { prefixOnly?: boolean }): Promise<void>;
  /** Runs one request to its end. It never rejects: the result, which is also emitted, says what went wrong. */
  send(text: string, signal: AbortSignal): Promise<ResultEvent>;
  /** Delivers text at the running request's next step, with a `user` event. */
  queue(text: string): void;
  /** Takes back what was queued and not delivered. */
  unqueue(): string[];
  /** Runs the person's own command, with tool events; the model sees its output with the next request. */
  shell(command: string, signal: AbortSignal): Promise<void>;
  setMode(mode: Mode): void;
  setEffort(effort: Effort): void;
  setModel(model: Model): Promise<void>;
  context(): ContextReport;
  compact(signal: AbortSignal): Promise<void>;
  /** These two return a line or two for the person, and throw a SatyrnError when there is nothing to do. */
  undo(): Promise<string>;
  redo(): Promise<string>;
  /** A unified diff of all that this conversation changed. */
  diff(): Promise<string>;
  /** Ends every process that it started. */
  close(): Promise<void>;
}
