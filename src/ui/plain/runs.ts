// The wording of runs, for the terminal and the dashboard alike.
import type { RouteStats } from "../../runs/stats.ts";
import type { Evidence } from "../../runs/types.ts";

export function describeEvidence({ kind, name, passed, exitCode }: Evidence): string {
  if (kind === "reviewer") return `reviewer ${name} ${passed ? "approved" : "rejected"}`;
  return `${name}: ${exitCode === undefined ? "stopped at the time limit" : `exit code ${exitCode}`}`;
}

export function describeFailures({ failures }: RouteStats): string {
  return failures.map(({ meaning, count }) => `${meaning} (${count})`).join(", ");
}
