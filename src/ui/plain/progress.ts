import type { AgentEvent } from "../../agent/events.ts";
import { formatSeconds } from "../../base/text.ts";

/** A wait shorter than this needs no explaining. */
const NOTABLE_SECONDS = 10;

function firstLine(text: string): string {
  const [line = ""] = text.trim().split("\n", 1);
  return line.length > 120 || line.length < text.trim().length ? `${line.slice(0, 120)} …` : line;
}

/** The line that an event is worth to someone watching an unattended request, if any. */
export function progressLine(event: AgentEvent): string | undefined {
  switch (event.type) {
    case "phase":
      if (event.phase === "loading") return "Loading the model.";
      if (event.phase === "thinking") return "Thinking.";
      if (event.phase !== "reading" || (event.seconds ?? 0) < NOTABLE_SECONDS) return undefined;
      return `Reading up to ${event.tokens} tokens, about ${formatSeconds(event.seconds ?? 0)}.`;
    case "tool_start":
      return `${event.name} ${firstLine(event.summary)}`;
    case "tool_result":
      return event.failed ? `  ${event.name} failed: ${firstLine(event.content)}` : undefined;
    case "notice":
      return event.text;
    default:
      return undefined;
  }
}
