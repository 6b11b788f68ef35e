import type { Progress } from "../base/progress.ts";

/** Who watches a long piece of work, and what cancels it. */
export interface Job {
  progress?: Progress;
  signal?: AbortSignal;
}
