import { createHash } from "node:crypto";
import type { ToolCall } from "../model/types.ts";

const WARN_AFTER = 2;
const STOP_AFTER = 4;

/** Durations, clock times, addresses and the names of saved output differ between runs that did the same. */
export function steady(output: string): string {
  return output.replace(/\d+(\.\d+)? ?m?s\b|\d+\.\d{3,}|\d\d:\d\d:\d\d|0x[\da-f]+|\d{10,}|\S+\.log\b/gi, "#");
}

/** Notices steps that bring nothing new: the same call with the same result, alone or in a cycle. */
export class StepWatch {
  private readonly seen = new Set<string>();
  private stale = 0;

  /** Takes one reply's calls with their results. */
  observe(steps: readonly { call: ToolCall; content: string }[]): "warn" | "stop" | undefined {
    const before = this.seen.size;
    for (const { call, content } of steps) {
      const step = JSON.stringify([call.name, Object.entries(call.arguments).sort(), steady(content)]);
      this.seen.add(createHash("sha1").update(step).digest("hex"));
    }
    this.stale = this.seen.size > before ? 0 : this.stale + 1;
    if (this.stale >= STOP_AFTER) return "stop";
    return this.stale === WARN_AFTER ? "warn" : undefined;
  }
}

const LEAST_RUN = 1200;
const LEAST_REPEATS = 5;
const TAIL = 8000;

/** Whether a text ends in one passage said over and over. */
export function isRunaway(text: string): boolean {
  if (text.length < LEAST_RUN) return false;
  const tail = text.slice(-TAIL);
  const probe = tail.slice(-60);
  let at = tail.length - probe.length;
  for (let tries = 0; tries < 20; tries++) {
    at = at > 0 ? tail.lastIndexOf(probe, at - 1) : -1;
    if (at < 0) return false;
    const period = tail.length - probe.length - at;
    const span = Math.max(LEAST_RUN, period * LEAST_REPEATS);
    if (span <= tail.length && tail.slice(-span, -period) === tail.slice(period - span)) return true;
  }
  return false;
}
