import { realpathSync } from "node:fs";
import {
  type AgentContext,
  type ContentBlock,
  type McpServer,
  RequestError,
  type SessionUpdate,
  type StopReason,
} from "@agentclientprotocol/sdk";
import type { EndReason } from "../../agent/events.ts";
import type { SlashCommand } from "../../agent/tool.ts";
import type { Conversation, Person } from "../../agent/types.ts";
import { unlessAborted } from "../../base/abort.ts";
import { SatyrnError } from "../../base/errors.ts";
import { fenced } from "../../base/text.ts";
import { optionsOf } from "./options.ts";
import { personBehind } from "./person.ts";
import { requestOf } from "./prompt.ts";
import { chunk, Updates } from "./updates.ts";

export interface Opening {
  folder: string;
  resume?: string;
  mcpServers: readonly McpServer[];
}

export type Open = (opening: Opening & { person: Person }) => Promise<Conversation>;

const STOP_REASONS: Record<Exclude<EndReason, "error">, StopReason> = {
  done: "end_turn",
  interrupted: "cancelled",
  loop: "max_turn_requests",
  limit: "max_turn_requests",
  timeout: "max_turn_requests",
};

/** One conversation, as an editor sees it. */
export class EditorSession {
  private turn: { cancel: AbortController; ended: Promise<unknown> } | undefined;

  private constructor(
    readonly conversation: Conversation,
    private readonly updates: Updates,
    private readonly client: AgentContext,
  ) {
    conversation.subscribe((event) => {
      this.notify(updates.of(event));
      if (event.type === "mode")
        this.notify([{ sessionUpdate: "config_option_update", configOptions: optionsOf(conversation) }]);
    });
  }

  static async open(open: Open, opening: Opening, client: AgentContext): Promise<EditorSession> {
    const updates = new Updates(opening.folder);
    const person = personBehind({
      folder: opening.folder,
      callId: () => updates.callId,
      async ask(toolCall, options, signal) {
        const asked = client.request("session/request_permission", { sessionId: conversation.id, toolCall, options });
        const reply = await unlessAborted(asked, signal).catch(() => undefined);
        return reply?.outcome.outcome === "selected" ? reply.outcome.optionId : undefined;
      },
    });
    // The editor knows the files by its own path, which may pass through a link. All that is stored goes by the real one.
    const conversation = await open({ ...opening, folder: realpathSync(opening.folder), person });
    void conversation.warm();
    return new EditorSession(conversation, updates, client);
  }

  replay(): void {
    for (const event of this.conversation.past) {
      if (event.type === "user") this.notify([chunk("user_message_chunk", event.text)]);
      else if (event.type !== "mode") this.notify(this.updates.of(event));
    }
  }

  announceCommands(): void {
    const availableCommands = this.commands().map(({ name, description }) => {
      // An editor sends a command at once, unless it is told that words may follow.
      const takesWords = this.conversation.commands.some((command) => command.name === name);
      return { name, description, ...(takesWords && { input: { hint: "arguments, if any" } }) };
    });
    this.notify([{ sessionUpdate: "available_commands_update", availableCommands }]);
  }

  async prompt(blocks: readonly ContentBlock[], signal: AbortSignal): Promise<StopReason> {
    const text = requestOf(blocks, this.updates.folder);
    if (!text) throw RequestError.invalidParams(undefined, "The prompt is empty.");
    // An editor may send the next prompt as soon as it has cancelled one.
    if (this.turn?.cancel.signal.aborted) await this.turn.ended;
    if (this.turn) throw RequestError.invalidRequest(undefined, "A prompt is still running in this session.");
    const cancel = new AbortController();
    const running = this.run(text, AbortSignal.any([signal, cancel.signal])).finally(() => {
      this.turn = undefined;
    });
    this.turn = { cancel, ended: running.catch(() => {}) };
    await this.turn.ended;
    // The protocol wants this answer to a cancel, even from a turn that ran to its end regardless.
    return cancel.signal.aborted ? "cancelled" : running;
  }

  cancel(): void {
    this.turn?.cancel.abort();
  }

  async close(): Promise<void> {
    this.cancel();
    await this.turn?.ended;
    await this.conversation.close();
  }

  private async run(text: string, signal: AbortSignal): Promise<StopReason> {
    const [, name, argument = ""] = /^\/(\S+)\s*(.*)$/s.exec(text) ?? [];
    const command = this.commands(signal).find((each) => each.name === name);
    if (command) {
      this.notify([chunk("agent_message_chunk", await command.run(argument))]);
      return "end_turn";
    }
    const { reason, error, text: reply } = await this.conversation.send(text, signal);
    if (reason === "error") throw new SatyrnError(error?.message ?? reply, error?.hint);
    const { used, window } = this.conversation.context();
    this.notify([{ sessionUpdate: "usage_update", used, size: window }]);
    return STOP_REASONS[reason];
  }

  private commands(signal = new AbortController().signal): SlashCommand[] {
    const { conversation } = this;
    const diff = async () => {
      const changes = await conversation.diff();
      return changes ? fenced(changes, "diff") : "Nothing has changed.";
    };
    const compact = async () => {
      await conversation.compact(signal);
      return `The conversation now takes ${conversation.context().used} tokens.`;
    };
    return [
      { name: "undo", description: "restore the files that the last turn changed", run: () => conversation.undo() },
      { name: "redo", description: "take back an undo", run: () => conversation.redo() },
      { name: "diff", description: "show all that this conversation changed", run: diff },
      { name: "compact", description: "shorten the conversation to make room", run: compact },
      ...conversation.commands,
    ];
  }

  /** The connection writes messages in the order given, and its closing is noticed elsewhere. */
  private notify(updates: readonly SessionUpdate[]): void {
    for (const update of updates) {
      this.client.notify("session/update", { sessionId: this.conversation.id, update }).catch(() => {});
    }
  }
}
