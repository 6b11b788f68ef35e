import type { Command } from "commander";
import { UsageError } from "../base/errors.ts";
import { suggest } from "../base/text.ts";
import { examples } from "./output.ts";

/** Adds a subcommand that takes --json and has an example. `example` is what follows its name. */
export function subcommand(
  parent: Command,
  usage: string,
  summary: string,
  example: string,
  { isDefault = false } = {},
): Command {
  const command = parent.command(usage, { isDefault }).description(summary).option("--json", "print JSON");
  command.addHelpText("after", examples(`satyrn ${parent.name()} ${command.name()} ${example}`.trim()));
  if (!isDefault) return command;
  // A mistyped subcommand arrives as an argument of the default one.
  return command.allowExcessArguments().hook("preAction", ({ args: [word] }) => {
    if (word === undefined) return;
    const names = parent.commands.map((other) => other.name());
    throw new UsageError(`satyrn ${parent.name()} has no command "${word}".`, suggest(word, names));
  });
}
