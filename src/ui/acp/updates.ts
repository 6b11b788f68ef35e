import { randomUUID } from "node:crypto";
import { resolve } from "node:path";
import type { SessionUpdate, ToolCall, ToolCallContent, ToolKind } from "@agentclientprotocol/sdk";
import type { AgentEvent, PlanStep } from "../../agent/events.ts";
import type { FileChange } from "../../agent/tool.ts";
import { fenced, printable } from "../../base/text.ts";
import { literal } from "../literal.ts";

const KINDS = new Map<string, ToolKind>([
  ["read", "read"],
  ["write", "edit"],
  ["edit", "edit"],
  ["search", "search"],
  ["bash", "execute"],
  ["fetch", "fetch"],
]);
/** Each update replaces the output shown, so only its end is sent, and not too often. */
const LIVE_OUTPUT = { characters: 4000, everyMs: 200 };

type Chunk = "user_message_chunk" | "agent_message_chunk" | "agent_thought_chunk";

export function chunk(sessionUpdate: Chunk, text: string): SessionUpdate {
  return { sessionUpdate, content: { type: "text", text } };
}

export function textContent(text: string): ToolCallContent {
  return { type: "content", content: { type: "text", text } };
}

export function diffContent(folder: string, { path, before, after }: FileChange): ToolCallContent {
  return { type: "diff", path: resolve(folder, path), oldText: before ?? null, newText: after };
}

export function titleOf(name: string, subject: unknown): string {
  return literal(typeof subject === "string" ? `${name} ${subject}` : name).replaceAll("\n", " ‹LF› ");
}

function planUpdate(steps: readonly PlanStep[]): SessionUpdate {
  const current = steps.findIndex((step) => !step.done);
  const statusOf = (done: boolean, at: number) => (done ? "completed" : at === current ? "in_progress" : "pending");
  return {
    sessionUpdate: "plan",
    entries: steps.map(({ text, done }, at) => ({ content: text, priority: "medium", status: statusOf(done, at) })),
  };
}

/** Turns a conversation's events into the protocol's updates. */
export class Updates {
  private call: { id: string; changes: ToolCallContent[]; output: string; shownAt: number } | undefined;
  private streamed = { text: "", thinking: "" };

  constructor(readonly folder: string) {}

  /** The call under way, which an approval is about. */
  get callId(): string | undefined {
    return this.call?.id;
  }

  of(event: AgentEvent): SessionUpdate[] {
    switch (event.type) {
      case "delta":
        if (event.kind === "call" || !event.text) return [];
        this.streamed[event.kind] += event.text;
        return [chunk(event.kind === "text" ? "agent_message_chunk" : "agent_thought_chunk", event.text)];
      case "assistant":
        return this.unstreamed(event);
      case "tool_call":
        return [this.begin(event.name, event.arguments)];
      case "tool_start":
        return this.update(event.name, { title: titleOf(event.name, event.summary), status: "in_progress" });
      case "tool_output":
        return this.output(event.text);
      case "file_change":
        this.call?.changes.push(diffContent(this.folder, event));
        return [];
      case "tool_result": {
        // A replayed call has only the diff that was logged.
        const logged = event.diff ? [textContent(fenced(event.diff, "diff"))] : [];
        const content = [
          ...(this.call?.changes.length ? this.call.changes : logged),
          textContent(fenced(printable(event.content))),
        ];
        const updates = this.update(event.name, { status: event.failed ? "failed" : "completed", content });
        this.call = undefined;
        return updates;
      }
      case "notice":
        return [chunk("agent_message_chunk", `\n\n${event.text}\n\n`)];
      case "mode":
        return [{ sessionUpdate: "current_mode_update", currentModeId: event.mode }];
      case "plan":
        return [planUpdate(event.steps)];
      case "result": {
        const updates = this.call ? this.update("", { status: "failed" }) : [];
        this.call = undefined;
        this.streamed = { text: "", thinking: "" };
        return updates;
      }
      default:
        return [];
    }
  }

  /** A chunk cannot be taken back, so of a whole reply only what was never streamed is sent. */
  private unstreamed({ text, thinking }: { text: string; thinking: string }): SessionUpdate[] {
    const { streamed } = this;
    this.streamed = { text: "", thinking: "" };
    return [
      ...(thinking && !streamed.thinking && !streamed.text ? [chunk("agent_thought_chunk", thinking)] : []),
      ...(text && !streamed.text ? [chunk("agent_message_chunk", text)] : []),
    ];
  }

  private begin(name: string, given: Record<string, unknown>): SessionUpdate {
    this.call = { id: randomUUID(), changes: [], output: "", shownAt: -Infinity };
    return {
      sessionUpdate: "tool_call",
      toolCallId: this.call.id,
      title: titleOf(name, given.command ?? given.path),
      kind: KINDS.get(name) ?? "other",
      status: "pending",
      rawInput: given,
      locations: typeof given.path === "string" ? [{ path: resolve(this.folder, given.path) }] : [],
    };
  }

  private update(name: string, fields: Partial<ToolCall>): SessionUpdate[] {
    const begun = this.call ? [] : [this.begin(name, {})];
    return [...begun, { sessionUpdate: "tool_call_update", toolCallId: this.call?.id ?? "", ...fields }];
  }

  private output(text: string): SessionUpdate[] {
    const { call } = this;
    if (!call) return [];
    call.output = (call.output + text).slice(-LIVE_OUTPUT.characters);
    if (performance.now() - call.shownAt < LIVE_OUTPUT.everyMs) return [];
    call.shownAt = performance.now();
    return this.update("", { content: [textContent(fenced(printable(call.output)))] });
  }
}
