import type { LoggedEvent } from "../agent/events.ts";
import { backticks, fenced } from "../base/text.ts";

function code(text: string): string {
  const marks = backticks(text, 1);
  return marks.length > 1 ? `${marks} ${text} ${marks}` : `${marks}${text}${marks}`;
}

function quote(text: string): string {
  return text.trim().replace(/^/gm, "> ");
}

function sectionsOf(event: LoggedEvent): (string | false | undefined)[] {
  switch (event.type) {
    case "user":
      return ["## You", event.text, event.attached.length > 0 && `Attached: ${event.attached.map(code).join(", ")}`];
    case "assistant":
      return [event.thinking.trim() && quote(`Thinking: ${event.thinking.trim()}`), event.text.trim()];
    case "tool_result": {
      const { name, summary, failed, diff, content } = event;
      const head = `**${name}**${failed ? " (failed)" : ""}`;
      const call = summary.includes("\n") ? [head, fenced(summary)] : [summary ? `${head} ${code(summary)}` : head];
      return [...call, diff && fenced(diff, "diff"), fenced(content)];
    }
    case "notice":
      return [quote(event.text)];
    case "mode":
      return [quote(`The mode is now ${event.mode}.`)];
    case "plan":
      return [event.steps.map(({ text, done }) => `- [${done ? "x" : " "}] ${text}`).join("\n")];
    case "result":
      return [event.reason !== "done" && quote(`Ended: ${event.error?.message ?? event.reason}`)];
    case "tool_call":
      return [];
  }
}

/** A whole conversation as a Markdown document. */
export function toMarkdown(id: string, events: readonly LoggedEvent[]): string {
  let speaker = "user";
  const sections = events.flatMap((event) => {
    const answers = event.type === "assistant" && speaker === "user";
    if (event.type === "user" || event.type === "assistant") speaker = event.type;
    return [answers && "## satyrn", ...sectionsOf(event)];
  });
  return `${[`# Conversation ${id}`, ...sections].filter(Boolean).join("\n\n")}\n`;
}
