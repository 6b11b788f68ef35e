import type { Mode } from "../config/choices.ts";
import type { Delta, Timing, Usage } from "../model/types.ts";
import type { FileChange } from "./tool.ts";

export type Phase = "loading" | "reading" | "thinking" | "writing" | "composing" | "running" | "compacting" | "idle";
export type EndReason = "done" | "loop" | "limit" | "timeout" | "interrupted" | "error";

export interface PlanStep {
  text: string;
  done: boolean;
}

export interface ResultEvent {
  type: "result";
  reason: EndReason;
  text: string;
  /** Requests made to the model. */
  turns: number;
  usage: Usage;
  timing: Timing;
  /** Calls that ran only because they were recovered or corrected. */
  repaired: number;
  /** What really happened, whatever the model says. */
  changed: string[];
  checks: { command: string; passed: boolean }[];
  refused: string[];
  error?: { message: string; hint?: string };
  conversation: string;
}

/** What happened in a conversation. These are logged, and `--json` prints them. */
export type LoggedEvent =
  | { type: "user"; text: string; attached: string[] }
  /** A whole reply: `text` is its prose, without the calls. It replaces the deltas shown before it. */
  | { type: "assistant"; text: string; thinking: string; usage: Usage; timing: Timing }
  | { type: "tool_call"; name: string; arguments: Record<string, unknown> }
  /** Follows its `tool_call`; calls run one at a time. */
  | { type: "tool_result"; name: string; summary: string; content: string; failed: boolean; ms: number; diff?: string }
  | { type: "notice"; text: string }
  | { type: "mode"; mode: Mode }
  | { type: "plan"; steps: PlanStep[] }
  | ResultEvent;

/** What is happening now. These are only for whoever is watching. */
export type LiveEvent =
  /** While reading, `tokens` are the ones not cached and `seconds` the time that they should take. */
  | { type: "phase"; phase: Phase; warming?: boolean; tokens?: number; seconds?: number }
  | ({ type: "delta" } & Delta)
  | { type: "tool_start"; name: string; summary: string }
  | { type: "tool_output"; text: string }
  | ({ type: "file_change" } & FileChange);

export type AgentEvent = LoggedEvent | LiveEvent;
