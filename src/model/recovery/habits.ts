import { shellQuote } from "../../base/family.ts";
import { plain } from "./aliases.ts";
import { type Fields, isFields, parseLiteral, textOf } from "./literal.ts";
import { isPatch, patchSteps, type Step } from "./patch.ts";
import { Refusal } from "./refusal.ts";

/** Turns a call in the manner of another agent's tool into calls of the core tools. `said` is the name as given. */
type Habit = (given: Fields, said: string) => Step[];

/** No command is meant to run for hours by default, so a larger timeout is in milliseconds. */
const LONGEST_SECONDS = 7200;

function pick(given: Fields, names: RegExp): unknown {
  return Object.entries(given).find(([key, value]) => value !== null && names.test(plain(key)))?.[1];
}

const numberOf = (value: unknown) => Number(textOf(value));
const isSet = (value: unknown) => /^true$/i.test(textOf(value));
const quoted = (word: string) => (/^-[\w-]+=[\w%,./:-]*$/.test(word) ? word : shellQuote(word));
const asList = (value: unknown) =>
  typeof value === "string" && /^\s*\[\s*["'{\d]/.test(value) ? parseLiteral(value, true) : value;

function commandLine(words: string[]): string {
  const [program = "", flag = "", script] = words;
  if (words.length === 3 && /^(?:\S*\/)?(?:ba|z)?sh$/.test(program) && /^-l?c$/.test(flag)) return script ?? "";
  if (words.length === 1) return program;
  if (/\s/.test(program)) throw new Refusal("bash takes one command, as a string.");
  return words.map(quoted).join(" ");
}

/** `[ "$a" = b ]` is a command, so only a string that is JSON from end to end counts as a list of words. */
function wordsOf(command: unknown): string[] | undefined {
  const list =
    typeof command === "string" && /^\["(?:.*",\s?".*)"\]$/s.test(command.slice(0, 2 ** 16))
      ? asList(command)
      : command;
  return Array.isArray(list) ? list.map(textOf) : undefined;
}

const bash: Habit = (given, said) => {
  const sent = given.command ?? pick(given, /^(?:cmd|commands)$/);
  const words = wordsOf(sent);
  if (words && /^apply_?patch$/.test(words[0] ?? "")) return patchSteps(words[1] ?? "");
  let command = words ? commandLine(words) : sent;
  const changed = { ...given };
  if (typeof command === "string") {
    const patch = /^apply_?patch\s*<<-?\s*['"]?(\w+)['"]?\n(.*)\n\1\s*$/s.exec(command)?.[2];
    if (patch) return patchSteps(patch);
    const rest = pick(given, /^args$/);
    if (Array.isArray(rest)) command = [command, ...rest.map((word) => quoted(textOf(word)))].join(" ");
    const folder = pick(given, /^(?:cwd|workdir|workingdir(?:ectory)?|dir(?:ectory)?)$/);
    // After `&&`, the later commands of a list would run in the wrong folder if `cd` failed.
    if (typeof folder === "string" && !/^(?:\.\/?)?$/.test(folder)) {
      command = `cd ${quoted(folder)} ${/[;\n|&]/.test(textOf(command)) ? "|| exit;" : "&&"} ${command}`;
    }
    changed.command = command;
  }
  // Another tool's timeout is in an unknown unit.
  if (said !== "bash" || words) delete changed.timeout;
  else if (numberOf(given.timeout) > LONGEST_SECONDS) changed.timeout = Math.ceil(numberOf(given.timeout) / 1000);
  return [{ name: "bash", arguments: changed }];
};

const read: Habit = (given) => {
  const paths = asList(given.path ?? pick(given, /^(?:paths|files|filepaths)$/));
  if (Array.isArray(paths)) return paths.map((path) => ({ name: "read", arguments: { path } }));
  const range = asList(pick(given, /^(?:view|line)?range$/));
  const [first, last] = Array.isArray(range)
    ? range
    : [pick(given, /^(?:offset|start|startline|linestart)$/), pick(given, /^(?:end|endline|lineend)$/)];
  const limit = numberOf(last) - numberOf(first ?? 1) + 1;
  return [{ name: "read", arguments: { offset: first, ...(limit > 0 && { limit }), ...given } }];
};

const write: Habit = (given) => {
  // Dropped like any other stray key, these would overwrite a file that was to be kept.
  if (isSet(given.append) || /^(?:a\+?|append|insert|prepend)$/i.test(textOf(given.mode))) {
    throw new Refusal("write replaces the whole file. To add to a file, call edit.");
  }
  return [{ name: "write", arguments: given }];
};

const edit: Habit = (given, said) => {
  if (given.command === "view") return read(given, said);
  if (given.command === "create") return write(given, said);
  if (pick(given, /^old/) === undefined) {
    const edits = asList(pick(given, /^(?:edits|changes|replacements)$/));
    const list = isFields(edits) ? [edits] : edits;
    if (Array.isArray(list) && list.length > 0 && list.every(isFields)) {
      const path = pick(given, /^(?:file)?(?:path|name)?$/);
      return list.map((one) => ({ name: "edit", arguments: { ...(path !== undefined && { path }), ...one } }));
    }
    const patch = pick(given, /^(?:input|patch|patchtext|diff|content)$/);
    if (typeof patch === "string" && isPatch(patch)) return patchSteps(patch, pick(given, /^(?:file)?path$/));
  }
  return [{ name: "edit", arguments: given }];
};

const search: Habit = (given, said) => {
  const { pattern, ...others } = given;
  const findsNames = /^(?:glob|find|findfiles|list|ls)/.test(plain(said)) && pattern !== undefined;
  return [{ name: "search", arguments: findsNames ? { glob: pattern, ...others } : given }];
};

export const HABITS = new Map(Object.entries({ bash, read, write, edit, search }));
