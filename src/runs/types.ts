import type { Progress } from "../base/progress.ts";
import type { Settings } from "../config/settings.ts";
import type { Model } from "../model/types.ts";
import type { Change } from "../workspace/worktree/changes.ts";
import type { Site } from "../workspace/worktree/worktree.ts";

export interface Limits {
  /** Globs, from the site's folder, of all that may change. */
  paths?: string[];
  maxFiles?: number;
  allowTestChanges?: boolean;
}

/** What a run is asked to do. */
export interface Order extends Site {
  title: string;
  prompt: string;
  limits: Limits;
  /** The commit that the result is built on. */
  base: string;
  /** Earlier work on `base` to go on from. */
  start?: string;
  /** Why earlier work was sent back. The agent is told, and reviewers are not. */
  notes?: string;
  task?: number;
}

export interface Run extends Order {
  id: string;
  route: string;
  status: "running" | "passed" | "failed" | "interrupted" | "applied" | "discarded";
  created: string;
  seconds: number;
  /** Only a run that passed has one. */
  branch: string | null;
}

/** One verifier's or reviewer's finding. */
export interface Evidence {
  kind: "command" | "reviewer";
  name: string;
  passed: boolean;
  output: string;
  /** Of a command, unless it was stopped at its time limit. */
  exitCode?: number;
}

export const FAILURES = {
  verifier: "a verifier failed",
  reviewer: "the reviewers rejected it",
  tests: "it changed existing tests",
  paths: "it changed too much",
  unchanged: "it changed nothing",
  timeout: "it ran out of time",
  error: "the agent could not work",
  interrupted: "it was interrupted",
} as const;

export interface Judgement {
  outcome: "passed" | keyof typeof FAILURES;
  /** What went wrong, in a few lines. */
  reason: string;
  evidence: Evidence[];
}

/** One route's try at a run. */
export interface Attempt extends Omit<Judgement, "outcome"> {
  run: string;
  number: number;
  route: string;
  agent: string;
  model: string;
  outcome: Judgement["outcome"] | "working" | "verifying";
  seconds: number;
  /** What the agent left, if it changed anything. */
  commit: string | null;
  changes: Change[];
  answer: string;
}

/** A step of an attempt's transcript. */
export interface Line {
  kind: "request" | "reply" | "result" | "failure" | "notice";
  title: string;
  text: string;
}

/** What the command that starts the work supplies. */
export interface Host {
  openModel(settings: Settings): Promise<Model>;
  /** Whether the project's own settings count. */
  trusted: boolean;
  progress: Progress;
  signal: AbortSignal;
}
