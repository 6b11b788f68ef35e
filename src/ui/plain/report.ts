import type { EndReason, ResultEvent } from "../../agent/events.ts";

const ENDINGS: Partial<Record<EndReason, string>> = {
  loop: "Stopped: the model was going round in circles.",
  limit: "Stopped: the tries were used up.",
  timeout: "Stopped: the time limit passed.",
  interrupted: "Interrupted.",
};

const MOST_LISTED = 20;

/** What really happened in a request, whatever the model said. */
export function closingReport({ reason, changed, checks, refused }: ResultEvent): string[] {
  const more = changed.length > MOST_LISTED ? `, and ${changed.length - MOST_LISTED} more` : "";
  return [
    ENDINGS[reason] ?? "",
    changed.length > 0 ? `Changed: ${changed.slice(0, MOST_LISTED).join(", ")}${more}` : "No file changed.",
    ...checks.map(({ command, passed }) => `${passed ? "Passed" : "Failed"}: ${command}`),
    ...[...new Set(refused)].map((what) => `Refused: ${what}`),
  ].filter(Boolean);
}
