import type { AgentEvent } from "../agent/events.ts";
import { maskSecrets } from "../guard/secrets.ts";
import { capText } from "../workspace/output.ts";
import type { Line } from "./types.ts";

const MOST_TOKENS = 4000;

export const kept = (text: string) => maskSecrets(capText(text, MOST_TOKENS));

export function line(kind: Line["kind"], title: string, text = ""): Line {
  return { kind, title: maskSecrets(title).slice(0, 200), text: kept(text) };
}

/** What an event of satyrn's own agent adds to the transcript. */
export function lineOf(event: AgentEvent): Line | undefined {
  if (event.type === "assistant" && event.text.trim()) return line("reply", "reply", event.text);
  if (event.type === "notice") return line("notice", event.text);
  if (event.type !== "tool_result") return undefined;
  return line(event.failed ? "failure" : "result", `${event.name} ${event.summary}`, event.diff ?? event.content);
}
