import { stripVTControlCharacters } from "node:util";
import kleur from "kleur";
import { printable } from "../base/text.ts";
import { env } from "../config/env.ts";

if (env.NO_COLOR) kleur.enabled = false;

/** A result, on stdout. Pass anything that a user or a model wrote through `printable` first. */
export function print(text: string): void {
  process.stdout.write(`${text}\n`);
}

/** Progress or a diagnostic, on stderr. */
export function note(text: string): void {
  process.stderr.write(`${printable(text)}\n`);
}

/** One line of JSON. It escapes the control characters that JSON allows and a terminal would obey. */
export function printJson(value: unknown): void {
  const escaped = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  print(JSON.stringify(value).replace(/[\u007f-\u009f\u2028\u2029\u202a-\u202e\u2066-\u2069]/g, escaped));
}

/** Aligned columns under a bold heading. Cells may be coloured. */
export function table(heading: readonly string[], rows: readonly (readonly string[])[]): string {
  const width = (cell: string) => (cell.includes("\x1b") ? stripVTControlCharacters(cell) : cell).length;
  const widths = heading.map((name, at) =>
    rows.reduce((most, row) => Math.max(most, width(row[at] ?? "")), name.length),
  );
  const line = (row: readonly string[]) =>
    row
      .map((cell, at) => cell + " ".repeat((widths[at] ?? 0) - width(cell)))
      .join("  ")
      .trimEnd();
  return [kleur.bold(line(heading)), ...rows.map(line)].join("\n");
}

/** The text that ends a command's `--help`. */
export function examples(...lines: string[]): string {
  return `\nExample${lines.length > 1 ? "s" : ""}:\n${lines.map((line) => `  ${line}`).join("\n")}`;
}
