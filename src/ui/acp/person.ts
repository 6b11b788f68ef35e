import { randomUUID } from "node:crypto";
import type { PermissionOption, ToolCallUpdate } from "@agentclientprotocol/sdk";
import type { Person } from "../../agent/types.ts";
import { fenced } from "../../base/text.ts";
import { literal } from "../literal.ts";
import { diffContent, textContent, titleOf } from "./updates.ts";

export interface EditorSide {
  folder: string;
  callId(): string | undefined;
  /** Resolves with the id of the option that was chosen, or with undefined when none was. */
  ask(toolCall: ToolCallUpdate, options: PermissionOption[], signal: AbortSignal): Promise<string | undefined>;
}

/** The person behind an editor. Anything but a plain yes is a no. */
export function personBehind(editor: EditorSide): Person {
  return {
    async approve({ tool, summary, reason, change, remember, arguments: given }, signal) {
      const always: PermissionOption[] = [
        { optionId: "always", kind: "allow_always", name: literal(`Always allow ${remember.join(", ")}`) },
      ];
      const options: PermissionOption[] = [
        { optionId: "once", kind: "allow_once", name: "Allow once" },
        ...(remember.length > 0 ? always : []),
        { optionId: "no", kind: "reject_once", name: "Refuse" },
      ];
      const call = {
        toolCallId: editor.callId() ?? randomUUID(),
        title: titleOf(tool, tool === "bash" ? (given.command ?? summary) : summary),
        rawInput: given,
        content: [...(change ? [diffContent(editor.folder, change)] : []), textContent(fenced(literal(reason)))],
      };
      const answer = await editor.ask(call, options, signal);
      if (answer === "once" || (answer === "always" && remember.length > 0)) return { answer };
      return { answer: "no" };
    },
    async reviewPlan(plan, signal) {
      const answer = await editor.ask(
        { toolCallId: randomUUID(), title: "Build this plan?", kind: "switch_mode", content: [textContent(plan)] },
        [
          { optionId: "build", kind: "allow_once", name: "Build it" },
          { optionId: "no", kind: "reject_once", name: "Keep planning" },
        ],
        signal,
      );
      return { approved: answer === "build" };
    },
  };
}
