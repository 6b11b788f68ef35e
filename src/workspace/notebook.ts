// A Jupyter notebook is shown as its cells' sources under marker lines. Changes to that text are spliced into the
// JSON, since writing it anew would reformat numbers and escapes in outputs that nobody touched.
import { stripVTControlCharacters } from "node:util";
import { type Node, parseTree } from "jsonc-parser";
import { SatyrnError } from "../base/errors.ts";
import { hunks, patch, splitLines } from "./hunks.ts";

interface Output {
  text?: string | string[];
  data?: Record<string, string | string[]>;
  ename?: string;
  evalue?: string;
}

interface Cell {
  cell_type: string;
  source: string | string[];
  outputs?: Output[];
}

const MARKER = /^# %% \[(code|markdown|raw)(?: (\d+))?\] *$/m;
const OUTPUT = "# [output] ";
const OUTPUT_LINES = 5;

const joined = (text: string | string[] = "") => [text].flat().join("");
const sourceOf = (cell: Cell) => joined(cell.source).replaceAll("\r\n", "\n");

/** Undefined for what is no notebook, or has a line that reads as a marker. Those are shown as the JSON that they are. */
function parse(json: string): { cells: Cell[]; nbformat_minor?: number } | undefined {
  try {
    const notebook = JSON.parse(json);
    const plain = (cell: Cell) =>
      MARKER.test(`# %% [${cell.cell_type}]`) &&
      cell.source !== undefined &&
      !MARKER.test(sourceOf(cell)) &&
      !sourceOf(cell).includes(OUTPUT);
    return notebook.cells.every(plain) ? notebook : undefined;
  } catch {
    return undefined;
  }
}

function outputLines({ outputs = [] }: Cell): string[] {
  const lines = outputs.flatMap(({ text, data, ename, evalue }) => {
    const shown = ename ? `${ename}: ${evalue}` : joined(text ?? data?.["text/plain"] ?? Object.keys(data ?? {})[0]);
    return stripVTControlCharacters(shown)
      .trimEnd()
      .split(/\r\n|[\r\n\u2028\u2029]/);
  });
  const kept = lines.length > OUTPUT_LINES ? [...lines.slice(0, OUTPUT_LINES - 2), "...", ...lines.slice(-1)] : lines;
  return kept.map((line) => OUTPUT + line.slice(0, 160));
}

/** The cells as text, or undefined when `json` cannot be shown that way. */
export function notebookText(json: string): string | undefined {
  return parse(json)
    ?.cells.map((cell, at) =>
      [`# %% [${cell.cell_type} ${at + 1}]`, sourceOf(cell), ...outputLines(cell), ""].join("\n"),
    )
    .join("");
}

function cellsOf(text: string): { type: string; number: number; source: string }[] {
  const [above = "", ...parts] = text.split(new RegExp(MARKER, "gm"));
  if (above.trim() !== "") {
    throw new SatyrnError(
      "Every cell of a notebook needs its marker.",
      "Start each with # %% [code] or # %% [markdown].",
    );
  }
  return Array.from({ length: parts.length / 3 }, (_, at) => {
    const [type = "code", number, body = ""] = parts.slice(at * 3, at * 3 + 3);
    const lines = splitLines(body.slice(1)).filter((line) => !line.startsWith(OUTPUT));
    return { type, number: Number(number), source: lines.join("").replace(/\n$/, "") };
  });
}

/** The value of `key` in a JSON object, with its place in the text. Of two, the last counts, as for `JSON.parse`. */
function member(json: string, key: string): Node {
  const pair = parseTree(json)?.children?.findLast(({ children }) => children?.[0]?.value === key);
  return pair?.children?.[1] ?? { type: "null", offset: 0, length: 0 };
}

const replaced = (json: string, { offset, length }: Node, text: string) =>
  json.slice(0, offset) + text + json.slice(offset + length);

function newCell(type: string, source: string, withId: boolean): object {
  const id = withId ? { id: crypto.randomUUID().slice(0, 8) } : {};
  const [count, outputs] = type === "code" ? [{ execution_count: null }, { outputs: [] }] : [];
  return { cell_type: type, ...count, ...id, metadata: {}, ...outputs, source: splitLines(source) };
}

/** The notebook with the cells that `text` shows. A cell keeps all but its source, and other cells keep every byte. */
export function notebookWith(json: string, text: string): string {
  const { cells = [], nbformat_minor = 0 } = parse(json) ?? {};
  const wanted = cellsOf(text);
  const list = member(json, "cells");
  const stored = (list.children ?? []).map(({ offset, length }) => json.slice(offset, offset + length));
  const unit = /^\{\n([ \t]+)/.exec(json)?.[1] ?? "";
  const newline = (depth: number) => (unit ? `\n${unit.repeat(depth)}` : "");
  const format = (value: unknown, depth: number) => JSON.stringify(value, null, unit).replaceAll("\n", newline(depth));

  const before = cells.map((cell) => `${cell.cell_type}\n${sourceOf(cell)}`);
  const after = wanted.map(({ type, source }) => `${type}\n${source}`);
  const changes = hunks(before, after);
  const loose = new Set(changes.flatMap(({ from, to }) => [...cells.keys()].slice(from, to)));
  const claim = (fits: (at: number) => boolean) => [...loose].find((at) => fits(at) && loose.delete(at));
  // Content says which cell is which before a number does, since numbers shift as cells come and go.
  const origins = new Map<number, number | undefined>();
  const changed = changes.flatMap((hunk) => [...wanted.keys()].slice(hunk.start, hunk.end).map((at) => ({ at, hunk })));
  for (const { at } of changed)
    origins.set(
      at,
      claim((old) => before[old] === after[at]),
    );
  for (const { at, hunk } of changed) {
    const paired = hunk.to - hunk.from === hunk.end - hunk.start ? hunk.from + at - hunk.start : undefined;
    const meant = paired ?? (wanted[at]?.number ?? 0) - 1;
    origins.set(at, origins.get(at) ?? claim((old) => old === meant && cells[old]?.cell_type === wanted[at]?.type));
  }

  const written = patch(stored, changes, ({ start, end }) =>
    wanted.slice(start, end).map(({ type, source }, offset) => {
      const origin = origins.get(start + offset) ?? -1;
      const cell = stored[origin];
      if (cell === undefined) return format(newCell(type, source, nbformat_minor >= 5), 2);
      if (before[origin] === after[start + offset]) return cell;
      const node = member(cell, "source");
      return replaced(cell, node, format(node.type === "string" ? source : splitLines(source), 3));
    }),
  );
  if (changes.length === 0) return json;
  const array = written.length === 0 ? "[]" : `[${newline(2)}${written.join(`,${newline(2)}`)}${newline(1)}]`;
  return replaced(json, list, array);
}

export const EMPTY_NOTEBOOK = '{\n "cells": [],\n "metadata": {},\n "nbformat": 4,\n "nbformat_minor": 5\n}\n';
