import type { Arg } from "./words.ts";

/**
 * What a program does to a path. `list` sees names only, `search` reads all that is under a folder, `history`
 * reads what git tracks there, `commits` prints stored files that it does not name, and `move` and `delete` take away
 * all that is under one.
 */
export type Touch = "list" | "read" | "search" | "history" | "commits" | "write" | "move" | "delete";

export interface Use {
  touch: Touch;
  arg: Arg;
  /** Only the files under it whose name passes. */
  only?: (name: string) => boolean;
}

/** What a program will do with its arguments, as far as they show. */
export interface Behaviour {
  /** It does nothing but look at `uses`, and print. */
  readOnly?: boolean;
  uses?: Use[];
  /** Commands that it runs. */
  runs?: Arg[][];
  /** Shell code that it runs. */
  script?: Arg;
  /** It is a shell that runs its standard input. */
  runsInput?: boolean;
  /** It changes the repository, which the sandbox does not allow. */
  changesGit?: boolean;
  /** Why the person should be asked, whatever the paths. */
  doubt?: string;
  /** The same command without options that come before its subcommand, for deny rules. */
  plainly?: Arg[];
}

export type Describe = (args: Arg[], folders: readonly string[]) => Behaviour;

export const HERE: Arg = { text: ".", known: true };

export function uses(touch: Touch, args: readonly Arg[]): Use[] {
  return args.map((arg) => ({ touch, arg }));
}

export interface Parsed {
  /** Each as `-x` or `--name`, with its value if it took one. */
  options: { name: string; value?: Arg }[];
  operands: Arg[];
  has(...names: string[]): boolean;
  values(...names: string[]): Arg[];
}

/** A long option may be given by any start of its name. */
function isOption(given: string, name: string): boolean {
  return given === name || (given.startsWith("--") && name.startsWith(given));
}

/** Splits arguments as getopt does. `valued` names the options that take a value; `leading` stops at an operand. */
export function parseArgs(args: readonly Arg[], valued = "", leading = false): Parsed {
  const takesValue = (name: string) => valued.split(" ").includes(name);
  const options: Parsed["options"] = [];
  const operands: Arg[] = [];
  let ended = false;
  for (let at = 0; at < args.length; at++) {
    const arg = args[at] as Arg;
    const { text, known } = arg;
    if (ended || !/^-./.test(text)) {
      operands.push(arg);
      ended ||= leading;
    } else if (text === "--") {
      ended = true;
    } else if (text.startsWith("--")) {
      const [name = "", attached] = text.split(/=(.*)/s);
      if (attached !== undefined) options.push({ name, value: { text: attached, known } });
      else options.push({ name, value: takesValue(name) ? args[++at] : undefined });
    } else {
      for (let letter = 1; letter < text.length; letter++) {
        const name = `-${text[letter]}`;
        const rest = takesValue(name) ? text.slice(letter + 1) : undefined;
        options.push({ name, value: rest === undefined ? undefined : rest ? { text: rest, known } : args[++at] });
        if (rest !== undefined) break;
      }
    }
  }
  const named = (names: string[]) => options.filter((option) => names.some((name) => isOption(option.name, name)));
  return {
    options,
    operands,
    has: (...names) => named(names).length > 0,
    values: (...names) => named(names).flatMap(({ value }) => value ?? []),
  };
}
