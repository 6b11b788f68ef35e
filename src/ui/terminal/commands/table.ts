import type { Conversation } from "../../../agent/types.ts";
import { SatyrnError } from "../../../base/errors.ts";
import { nearest } from "../../../base/text.ts";
import { pairs, prose } from "../view/blocks.ts";
import { cd, clear, compact, resume } from "./conversations.ts";
import { diff, open, redo, undo } from "./files.ts";
import { context, status } from "./reports.ts";
import { effort, mode, model, provider } from "./settings.ts";
import type { Command } from "./types.ts";

const KEYS = [
  ["@file", "attach a file"],
  ["!command", "run it yourself; the model sees the output"],
  ["Enter", "send, or queue during a turn"],
  ["Ctrl+J", "new line (also Shift+Enter, or \\ then Enter)"],
  ["Esc", "cancel, and keep the conversation"],
  ["Shift+Tab", "plan mode on and off"],
  ["Ctrl+O", "unfold thinking, output and long diffs"],
  ["↑", "earlier requests, or edit what is queued"],
  ["Ctrl+D", "leave"],
] as const;

const help: Command = {
  name: "help",
  description: "list commands and keys",
  immediate: true,
  run({ display, session }) {
    const rows = allCommands(session.current).map(({ name, usage = "", description }) => {
      return [`/${name} ${usage}`.trim(), description] as const;
    });
    display.say(pairs([...rows, ["", ""], ...KEYS]));
  },
};

const exit: Command = { name: "exit", description: "leave", immediate: true, run: ({ leave }) => leave() };

const BUILT_IN = [
  help,
  model,
  provider,
  mode,
  effort,
  context,
  compact,
  clear,
  undo,
  redo,
  diff,
  status,
  resume,
  cd,
  open,
  exit,
];
const OTHER_NAMES = new Map(Object.entries({ quit: "exit", new: "clear", models: "model" }));

export function allCommands(conversation: Conversation | undefined): Command[] {
  const added = (conversation?.commands ?? []).map(
    (command): Command => ({
      name: command.name,
      description: command.description,
      run: async ({ display }, argument) => display.say(prose(await command.run(argument))),
    }),
  );
  return [...BUILT_IN, ...added];
}

/** The name and argument in `/name argument`. A request that begins with a path, such as /etc/hosts, is no command. */
export function parseCommand(typed: string): { name: string; argument: string } | undefined {
  const [, word, argument = ""] = /^\/([\w:-]+)(?:\s+(.*))?$/s.exec(typed) ?? [];
  const name = word?.toLowerCase();
  return name === undefined ? undefined : { name: OTHER_NAMES.get(name) ?? name, argument };
}

/** Until a conversation is open, only these need not wait for it. */
export function runsAtOnce(name: string, conversation: Conversation | undefined): boolean {
  const commands = conversation ? BUILT_IN : [help, exit];
  return commands.some((command) => command.name === name && command.immediate);
}

export function findCommand(name: string, conversation: Conversation | undefined): Command {
  const commands = allCommands(conversation);
  const found = commands.find((command) => command.name === name);
  if (found) return found;
  const near = nearest(
    name,
    commands.map((command) => command.name),
  );
  throw new SatyrnError(`There is no command /${name}.`, near ? `Did you mean /${near}?` : "/help lists them.");
}
