import { parse, stringify, TomlError } from "smol-toml";
import type * as z from "zod";
import { SatyrnError } from "../base/errors.ts";
import { readAuthored } from "../base/files.ts";
import { copyingHint, explainIssue } from "./mistakes.ts";

export { parse as parseToml, stringify as toToml };

export type Table = Record<string, unknown>;

/** zod would compile a checker for each table, which takes longer than the few checks that follow. */
export const UNCOMPILED = { jitless: true };

export interface TomlFile {
  path: string;
  text: string;
  table: Table;
}

/** A `[header]` or a `key = value`, over the lines from `first` up to `end`, counted from 0. */
interface Statement {
  keys: PropertyKey[];
  header: boolean;
  first: number;
  end: number;
}

export function isTable(value: unknown): value is Table {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof Date);
}

/** A TOML file, unchecked; a missing file counts as empty. */
export function openToml(path: string): TomlFile {
  const text = readAuthored(path);
  try {
    return { path, text, table: parse(text) };
  } catch (cause) {
    if (!(cause instanceof TomlError)) throw cause;
    const problem = cause.message.split("\n")[0]?.replace("Invalid TOML document: ", "");
    const hint = copyingHint(text, cause.line) ?? syntaxHint(text.split("\n")[cause.line - 1] ?? "");
    throw new SatyrnError(`${path}:${cause.line}: ${problem}`, hint, { cause });
  }
}

function syntaxHint(written: string): string {
  if (/"[^"]*\\[^"]*"/.test(written)) return "Put text that holds backslashes in single quotes.";
  if (/^\s*[\w.-]+\s*:/.test(written)) return 'Write it as key = "value".';
  return /^\s*[\w.-]+\s*=\s*[^\s"'[{]/.test(written) ? "Put text in double quotes." : "Correct that line.";
}

/** The error for what a schema found in a file, with the line and the nearest valid name. */
export function mistakeIn(file: TomlFile, schema: z.ZodType, issues: readonly z.core.$ZodIssue[]): SatyrnError {
  const { keys, message, hint } = explainIssue(schema, file.table, issues);
  return new SatyrnError(`${file.path}:${lineOf(file.text, keys)}: ${message}`, hint);
}

/** A TOML file checked against `schema`; a missing file counts as empty. */
export function readToml<Schema extends z.ZodType>(path: string, schema: Schema): z.output<Schema> {
  const file = openToml(path);
  const result = schema.safeParse(file.table, UNCOMPILED);
  if (!result.success) throw mistakeIn(file, schema, result.error.issues);
  return result.data;
}

function tryParse(text: string): Table | undefined {
  try {
    return parse(`${text}\n`);
  } catch {
    return undefined;
  }
}

/** The keys that lead to the one value of a parsed statement. */
function keysOf(value: unknown): string[] {
  const [only, ...others] = isTable(value) ? Object.entries(value) : [];
  return only && others.length === 0 ? [only[0], ...keysOf(only[1])] : [];
}

/** The parser keeps no positions, so a statement is found as the fewest lines that parse. */
function statementsOf(lines: readonly string[]): Statement[] {
  const statements: Statement[] = [];
  const rows = new Map<string, number>();
  let section: PropertyKey[] = [];
  let first = 0;
  for (let end = 1; end <= lines.length; end++) {
    // Only a closing bracket or quotes can end a statement of several lines.
    if (end > first + 1 && !/[\]}]|"""|'''/.test(lines[end - 1] ?? "")) continue;
    const text = lines.slice(first, end).join("\n").trim();
    const parsed = tryParse(text);
    if (!parsed) continue;
    const keys = keysOf(parsed);
    const header = text.startsWith("[");
    if (text.startsWith("[[")) rows.set(keys.join("."), (rows.get(keys.join(".")) ?? -1) + 1);
    if (header) {
      section = keys.flatMap((key, at) => {
        const row = rows.get(keys.slice(0, at + 1).join("."));
        return row === undefined ? [key] : [key, row];
      });
    }
    if (keys.length > 0) statements.push({ keys: header ? section : [...section, ...keys], header, first, end });
    first = end;
  }
  return statements;
}

/** The line of the statement that shares the most leading keys with `keys`. */
export function lineOf(text: string, keys: readonly PropertyKey[]): number {
  let best = { line: 1, shared: 0 };
  for (const statement of statementsOf(text.split("\n"))) {
    const differs = keys.findIndex((key, at) => key !== statement.keys[at]);
    const shared = differs < 0 ? keys.length : differs;
    if (shared > best.shared) best = { line: statement.first + 1, shared };
  }
  return best.line;
}

function commentOf(statement: string): string {
  const start = [...statement.matchAll(/[ \t]*#/g)].find(({ index }) => tryParse(statement.slice(0, index)));
  return start ? statement.slice(start.index) : "";
}

/** Sets a top-level key, or removes it for undefined, and leaves every other line and all comments as they are. */
export function withKey(text: string, key: string, value: string | number | boolean | undefined): string {
  const lines = text.split("\n");
  const statements = statementsOf(lines);
  const table = statements.findIndex(({ header }) => header);
  const top = table < 0 ? statements : statements.slice(0, table);
  const written = value === undefined ? "" : stringify({ [key]: value }).trim();
  const old = top.find(({ keys }) => keys[0] === key);
  if (old) {
    const line = (written + commentOf(lines.slice(old.first, old.end).join("\n"))).trim();
    lines.splice(old.first, old.end - old.first, ...(line ? [line] : []));
  } else if (written) {
    lines.splice(top.at(-1)?.end ?? 0, 0, written);
  }
  return lines.join("\n");
}
