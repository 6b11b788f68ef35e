// The wording of runs, for the terminal and the dashboard alike.
import type { RouteStats } from "../../runs/stats.ts";
import type { Evidence } from "../../runs/types.ts";

export const percent = (share: number) => `${Math.round(share * 100)}%`;

/** Such as 2031-05-17 21:04, by this machine's clock. */
export function localTime(iso: string): string {
  const time = new Date(iso);
  return new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 16).replace("T", " ");
}

export function describeEvidence({ kind, name, passed, exitCode }: Evidence): string {
  if (kind === "reviewer") return `reviewer ${name} ${passed ? "approved" : "rejected"}`;
  return `${name}: ${exitCode === undefined ? "stopped at the time limit" : `exit code ${exitCode}`}`;
}

export function describeFailures({ failures }: RouteStats): string {
  return failures.map(({ meaning, count }) => `${meaning} (${count})`).join(", ");
}
