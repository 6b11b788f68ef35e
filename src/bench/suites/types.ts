import type { Progress } from "../../base/progress.ts";

/** Runs a shell command in the sandbox. `exitCode` is missing when the command was ended, as at its time limit. */
export type Exec = (
  command: string,
  cwd: string,
  seconds: number,
) => Promise<{ exitCode: number | null | undefined; output: string }>;

/** One thing that a flawless model does, in no agent's own terms. Paths are relative to the task's folder. */
export type Step =
  | { tool: "search"; pattern: string }
  | { tool: "read"; path: string; offset?: number; limit?: number }
  | { tool: "write"; path: string; content: string }
  | { tool: "edit"; path: string; old: string; new: string }
  | { tool: "bash"; command: string };

export interface Reference {
  steps: Step[];
  /** The model's last words. */
  answer: string;
}

export interface Verdict {
  passed: boolean;
  /** What the check printed, or why it was not run. */
  output: string;
}

export interface Task {
  id: string;
  kind: string;
  language?: string;
  steps: "one" | "several";
  prompt: string;
  /** A question is judged by its answer, and fails if it changes a file. */
  question: boolean;
  /** The files, existing or new, that the prompt itself names. */
  named: string[];
  /** The programs that judging needs. */
  needs: string[];
  tries: number;
  reference: Reference;
  /** Fills an empty folder with the project as the agent finds it. */
  prepare(folder: string): Promise<void>;
  judge(folder: string, answer: string, exec: Exec): Promise<Verdict>;
  /** Solves the task, and gives the answer. The reference's commands go through `exec` when there is one. */
  applyReference(folder: string, exec?: Exec): Promise<string>;
  /** What to say after a failed try, given the verdict's output. */
  retryPrompt?(output: string): string;
}

export interface SuiteFilters {
  /** Task ids or globs, such as `rename-*`. */
  names?: readonly string[];
  languages?: readonly string[];
  /** A local copy of Polyglot, used instead of the download. */
  from?: string;
  progress?: Progress;
}
