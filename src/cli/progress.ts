import type { Progress } from "../base/progress.ts";
import { formatBytes, formatSeconds, printable } from "../base/text.ts";
import { env } from "../config/env.ts";
import { note } from "./output.ts";

const BAR = 20;

function describe(done: number, total: number | undefined, speed: number, withBar: boolean): string {
  const rate = `${formatBytes(Math.round(speed))}/s`;
  if (!total) return `${formatBytes(done)}, ${rate}`;
  const share = Math.min(done / total, 1);
  const bar = withBar ? `[${"#".repeat(Math.round(share * BAR)).padEnd(BAR, "-")}] ` : "";
  const left = speed > 0 && share < 1 ? `, ${formatSeconds((total - done) / speed)} left` : "";
  return `${bar}${Math.floor(share * 100)}% of ${formatBytes(total)}, ${rate}${left}`;
}

/** Progress on stderr: a bar in a terminal, and a plain line every few seconds in a pipe. Quick work shows nothing. */
export function terminalProgress(): Progress {
  const live = process.stderr.isTTY && env.TERM !== "dumb";
  let drawn = false;
  const erase = () => {
    if (drawn) process.stderr.write("\r\x1b[K");
    drawn = false;
  };
  const draw = (label: string, state: string) => {
    const width = (process.stderr.columns || 80) - 1;
    const name = printable(label).slice(0, Math.max(12, width - state.length - 1));
    process.stderr.write(`\r${`${name} ${state}`.slice(0, width)}\x1b[K`);
    drawn = true;
  };
  return {
    note(message) {
      erase();
      note(message);
    },
    bytes(label, total) {
      const began = performance.now();
      let due = began + (live ? 100 : 1000);
      // A resumed transfer starts part of the way through, which must not count towards its speed.
      let first: number | undefined;
      let done = 0;
      let shown = false;
      const state = (withBar: boolean) =>
        describe(done, total, (Math.max(done - (first ?? 0), 0) * 1000) / (performance.now() - began), withBar);
      return {
        update(now) {
          first ??= now;
          done = now;
          if (performance.now() < due) return;
          due = performance.now() + (live ? 100 : 5000);
          shown = true;
          if (live) draw(label, state(true));
          else note(`${label}: ${state(false)}`);
        },
        end() {
          erase();
          if (shown) note(`${label}: ${state(false)}`);
        },
      };
    },
  };
}
