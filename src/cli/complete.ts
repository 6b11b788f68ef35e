import type { Command, Option } from "commander";
import { buildProgram } from "./program.ts";

/** A word that could come next, and a few words about it. */
export type Choice = [value: string, about: string];

/** Commands that can fetch a model are offered the catalog; the rest only what is installed. */
const CAN_PULL = ["use", "pull", "setup"];

async function modelChoices(command: Command): Promise<Choice[]> {
  const [{ catalog }, { installedModels }, { shortName }] = await Promise.all([
    import("../config/catalog.ts"),
    import("../runtime/models/store.ts"),
    import("../runtime/models/names.ts"),
  ]);
  const offered = catalog().filter((entry) => entry.rank !== undefined || command.name() === "pull");
  const known = CAN_PULL.includes(command.name()) ? offered.map((entry): Choice => [entry.name, entry.summary]) : [];
  return [...new Map([...known, ...installedModels().map(({ name }): Choice => [shortName(name), "installed"])])];
}

async function valuesOf(command: Command, slot?: { name(): string; argChoices?: string[] }): Promise<Choice[]> {
  if (slot && /^models?$/.test(slot.name())) return modelChoices(command);
  return (slot?.argChoices ?? []).map((value) => [value, ""]);
}

function optionNamed(command: Command, word: string): Option | undefined {
  return command.options.find((option) => option.long === word || option.short === word);
}

/** Follows the finished words: to their command, the count of its arguments, and an option that awaits its value. */
function walk(program: Command, words: readonly string[]) {
  let [command, given] = [program, 0];
  let awaiting: Option | undefined;
  for (const word of words) {
    const child: Command | undefined = given === 0 ? command.commands.find((sub) => sub.name() === word) : undefined;
    if (awaiting) awaiting = undefined;
    else if (word.startsWith("-"))
      awaiting = optionNamed(command, word)?.required ? optionNamed(command, word) : undefined;
    else if (child) command = child;
    else given++;
  }
  return { command, given, awaiting };
}

async function candidates(words: readonly string[], typed: string): Promise<Choice[]> {
  const named = words.find((word) => !word.startsWith("-"));
  const { command, given, awaiting } = walk(await buildProgram((name) => name === named), words);
  if (awaiting) return valuesOf(command, awaiting);
  const flag = /^(--[\w-]+)=/.exec(typed)?.[1];
  if (flag)
    return (await valuesOf(command, optionNamed(command, flag))).map(([value, about]) => [`${flag}=${value}`, about]);
  const help = command.createHelp();
  if (typed.startsWith("-"))
    return help.visibleOptions(command).map(({ long, description }) => [long ?? "", description]);
  const children = given === 0 ? help.visibleCommands(command) : [];
  const last = command.registeredArguments.at(-1);
  const argument = command.registeredArguments[given] ?? (last?.variadic ? last : undefined);
  return [...children.map((sub): Choice => [sub.name(), sub.description()]), ...(await valuesOf(command, argument))];
}

/** What may complete `typed` after `words`. With no choice, the shell offers files. */
export async function complete(words: readonly string[], typed: string): Promise<Choice[]> {
  return (await candidates(words, typed)).filter(([value]) => value.startsWith(typed));
}
