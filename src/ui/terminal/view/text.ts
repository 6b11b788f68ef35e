import { homedir } from "node:os";
import { join, relative } from "node:path";
import { truncateToWidth, visibleWidth, wrapTextWithAnsi } from "@earendil-works/pi-tui";
import kleur from "kleur";
import { isInside } from "../../../base/files.ts";
import { plural, printable } from "../../../base/text.ts";

export type Paint = (text: string) => string;

export const plain: Paint = (text) => text;

export function clip(line: string, width: number): string {
  return visibleWidth(line) > width ? truncateToWidth(line, width, "…") : line;
}

/** Anyone's text, safe to measure and to draw. */
export function clean(text: string): string {
  return printable(text).replaceAll("\t", "    ");
}

export function oneLine(text: string): string {
  return clean(text)
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean)
    .join(" ↵ ");
}

/** Wraps `text` behind `first`, with `rest` before the later lines. */
export function hang(first: string, text: string, width: number, rest = " ".repeat(visibleWidth(first))): string[] {
  const room = Math.max(2, width - visibleWidth(first));
  return wrapTextWithAnsi(text, room).map((line, at) => (at === 0 ? first : rest) + line);
}

/** `left` and `right` at the two ends of a line. When both do not fit, `right` is dropped. */
export function spread(left: string, right: string, width: number): string {
  const gap = width - visibleWidth(left) - visibleWidth(right);
  return gap >= 2 ? left + " ".repeat(gap) + right : clip(left, width);
}

export function dotted(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join(" · ");
}

export function more(count: number, how = "Ctrl+O"): string {
  return kleur.dim(`… ${plural(count, "more line")} (${how})`);
}

export function formatCount(count: number): string {
  return Math.round(count).toLocaleString("en");
}

/** A program's output as a terminal would leave it: of a line that was rewritten, only its last state. */
export function outputLines(output: string): string[] {
  const text = output.trimEnd();
  return text ? text.split(/\r*\n/).map((line) => clean(line.slice(line.lastIndexOf("\r") + 1))) : [];
}

export function shortPath(path: string): string {
  return oneLine(isInside(homedir(), path) ? join("~", relative(homedir(), path)) : path);
}
