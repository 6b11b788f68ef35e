// Fits the new text to the place where the old text was found.
import { type Hunk, hunks, patch } from "../hunks.ts";
import type { Splice } from "./bytes.ts";
import { atDepth, depthOf, indentOf, isBlank, opensBlock, reindent, rescale, styleOf } from "./indent.ts";
import { lineEnd, lineStart, type Range, rowAt } from "./locate.ts";

export interface Edit {
  old: string;
  new: string;
}

/** A line of the old text, with its depth as sent and as it is in the file. */
interface Anchor {
  row: number;
  line: string;
  sent: number;
  real: number;
}

const CLOSER = /^\s*([})\]]|<\/|(else|elif|except|finally|end|fi|done|case)\b)/;
const DEFINITION = /^\s*(@|(async|def|class|function|func|fn|pub|export|impl|if __name__)\b)/;

/**
 * When one line was sent without its indentation, the lines that follow it in the new text are either at their real
 * depths or relative to it.
 */
function followsAtRealDepth(lines: readonly string[], depth: number): boolean {
  const [first = "", ...rest] = lines;
  const next = rest.find((line) => !isBlank(line));
  if (next === undefined) return false;
  if (opensBlock(first)) {
    const closer = rest.find((line) => CLOSER.test(line) && depthOf(line) < depthOf(next));
    return depthOf(next) > depth && (closer === undefined || depthOf(closer) >= depth);
  }
  // With no block opened, only a line that continues the first can be indented relative to it.
  const continues = /[,\\=+&|]$/.test(first.trimEnd().slice(-1)) || /^\s*[.?:+&|]/.test(next);
  return (
    (continues ? depthOf(next) > depth : depthOf(next) > 0) ||
    CLOSER.test(next) ||
    (isBlank(rest[0] ?? "") && DEFINITION.test(next))
  );
}

/** Whether the old text nests its lines as the file does. Where it does not, the new text's depths mean nothing. */
function nestsAlike(anchors: readonly Anchor[]): boolean {
  if (anchors.every(({ sent }) => sent === anchors[0]?.sent)) return true;
  return anchors.every(({ sent, real }, at) => {
    const above = anchors[at - 1] ?? { sent, real };
    return Math.sign(sent - above.sent) === Math.sign(real - above.real);
  });
}

/** The anchors that say something about depth: a first line often loses its indentation alone. */
function reliable(anchors: Anchor[], midLine: boolean): Anchor[] {
  const [first, ...rest] = anchors;
  if (!first || rest.length === 0) return anchors;
  const trimmed =
    first.sent === 0 &&
    first.real > 0 &&
    rest.some(({ sent }) => sent > 0) &&
    (rest.every(({ sent, real }) => sent === real) || !nestsAlike(anchors));
  return midLine || trimmed ? rest : anchors;
}

/** Returns a function that gives a new line the depth that the file has for old lines like it, near `row`. */
function placer(text: string, edit: Edit, anchors: readonly Anchor[]): (line: string, row: number) => string {
  const sentStyle = styleOf(edit.new) ?? styleOf(edit.old);
  const style = styleOf(text) ?? sentStyle ?? { tabs: false, unit: 4 };
  const [first] = anchors;
  if (!first) return (line) => line;
  const other = anchors.find(({ sent, real }) => sent !== first.sent && real !== first.real);
  const measured = other && Math.abs((style.unit * (other.sent - first.sent)) / (other.real - first.real));
  const unit = measured ?? sentStyle?.unit ?? style.unit;
  const levels = [...new Set(anchors.map(({ sent }) => sent))].map((sent) => {
    const members = anchors.filter((anchor) => anchor.sent === sent);
    return { members, rows: members.map(({ row }) => row) };
  });
  return (line, row) => {
    const depth = depthOf(line);
    const distance = (anchor: Anchor) => Math.abs(anchor.sent - depth) * 1e6 + Math.abs(anchor.row - row);
    const near = levels
      .flatMap(({ members, rows }) => members.slice(rowAt(rows, row), rowAt(rows, row) + 2))
      .reduce((best, anchor) => (distance(anchor) < distance(best) ? anchor : best));
    if (near.sent === depth) return indentOf(near.line) + line.slice(indentOf(line).length);
    const tabs = near.real > 0 ? near.line.startsWith("\t") : style.tabs;
    return atDepth(line, near.real + rescale(depth - near.sent, unit, style.unit), tabs);
  };
}

/** The old row that a new line takes its depth from: the one it replaces, or else a neighbour in the same block. */
function rowFor({ from, to, start }: Hunk, index: number, old: readonly string[]): number {
  if (to > from) return Math.min(from + index - start, to - 1);
  return from === 0 || opensBlock(old[from - 1] ?? "") ? from : from - 1;
}

/** The new lines for the `found` ones. Lines that the edit only quotes stay as the file has them. */
function fitLines(text: string, found: string[], edit: Edit, lead: string | undefined): string[] | undefined {
  const [old, now] = [edit.old.split("\n"), edit.new.split("\n")];
  const real = found.flatMap((line, at) => (isBlank(line) ? [] : [at]));
  const rows = old.flatMap((line, row) => (isBlank(line) ? [] : [row]));
  const all = rows.map((row, at): Anchor => {
    const line = (at === 0 ? (lead ?? "") : "") + (found[real[at] ?? 0] ?? "");
    return { row, line, sent: depthOf(old[row] ?? ""), real: depthOf(line) };
  });
  const anchors = reliable(all, lead !== undefined);
  if (!nestsAlike(anchors)) return undefined;
  const place = placer(text, edit, anchors);

  // What the file has for each old line. Blank lines that only one of them has go with the line above.
  const quoted = old.map((): string[] => []);
  rows.forEach((row, at) => {
    const lines = found.slice(real[at], real[at + 1]);
    const last = (rows[at + 1] ?? old.length) - 1;
    for (const [offset, line] of lines.entries()) quoted[Math.min(row + offset, last)]?.push(line);
  });

  function placeFirst(line: string): string {
    if (lead !== undefined) return line.trimStart();
    return depthOf(line) === all[0]?.sent ? indentOf(found[0] ?? "") + line.trimStart() : place(line, 0);
  }
  const written = (hunk: Hunk) =>
    now.slice(hunk.start, hunk.end).map((line, offset) => {
      const index = hunk.start + offset;
      if (isBlank(line)) return [line];
      return [index === 0 ? placeFirst(line) : place(line, rowFor(hunk, index, old))];
    });
  return patch(quoted, hunks(old, now), written).flat();
}

const newlines = (space: string) => space.split("\n").length - 1;
const leadingLines = (text: string) => /^\s*\n/.exec(text)?.[0] ?? "";
const trailingSpace = (text: string) => text.slice(text.trimEnd().length);

/** The splice for a loose match, or undefined when the new text cannot be placed with confidence. */
export function fitLoose(text: string, range: Range, edit: Edit): Splice | undefined {
  const before = text.slice(lineStart(text, range.start), range.start);
  const lead = isBlank(before) ? undefined : before;
  let start = lead === undefined ? range.start - before.length : range.start;
  let end = range.end;
  const [head, tail] = [leadingLines(edit.old), trailingSpace(edit.old)];
  if (tail !== "" && isBlank(text.slice(end, lineEnd(text, end)))) end = lineEnd(text, end);

  const [newHead, newTail] = isBlank(edit.new) ? ["", edit.new] : [leadingLines(edit.new), trailingSpace(edit.new)];
  const core = {
    old: edit.old.slice(head.length).trimEnd(),
    new: edit.new.slice(newHead.length).trimEnd(),
  };
  const found = text.slice(start, range.end);
  // The new text may have the indentation that the old text lost.
  if (indentOf(core.old) === "" && before !== "" && indentOf(core.new) === before) core.old = found;
  const lines = core.new === "" ? [] : fitLines(text, found.split("\n"), core, lead);
  if (!lines) return undefined;

  // Line ends around the two texts count only by how far they differ: the file may lack those that the old text has.
  const [addedAbove, addedBelow] = [newlines(newHead) - newlines(head), newlines(newTail) - newlines(tail)];
  const lastSpace = newTail.split("\n")[0] ?? "";
  const lastQuoted = lastSpace === tail.split("\n")[0] && lines.at(-1) === found.slice(found.lastIndexOf("\n") + 1);
  const kept = lastQuoted ? text.slice(range.end, end) : lastSpace;
  for (let count = addedAbove; count < 0 && text[start - 1] === "\n"; count++) start--;
  for (let count = addedBelow; count < 0 && text[end] === "\n"; count++) end++;
  const blank = (count: number) => "\n".repeat(Math.max(count, 0));
  return { start, end, text: blank(addedAbove) + lines.join("\n") + kept + blank(addedBelow) };
}

/** The splice for an exact match. The new text is taken as it is, unless the old text shows that it is misindented. */
export function fitExact(text: string, range: Range, edit: Edit, keepTabs: boolean): Splice | undefined {
  const before = text.slice(lineStart(text, range.start), range.start);
  const [first = "", ...rest] = edit.old.split("\n");
  const lines = edit.new.split("\n");
  const oneLine = rest.every(isBlank);
  if (before !== "" && isBlank(before) && !isBlank(first)) {
    const depth = depthOf(before + first);
    const whole = isBlank(text.slice(range.end, lineEnd(text, range.end))) || rest.length > 0;
    const realigned = indentOf(first) === "" && indentOf(edit.new) === before;
    const relative = indentOf(first) !== "" || !followsAtRealDepth(lines, depth);
    if (realigned) return { start: range.start - before.length, end: range.end, text: edit.new };
    // A first line that moves down would otherwise arrive without its indentation.
    if (oneLine ? relative && (whole || lines.length > 1) : lines.indexOf(first) > 0) {
      const start = range.start + indentOf(first).length;
      return fitLoose(text, { start, end: start + edit.old.trim().length }, edit);
    }
  }
  const [style, sent] = [styleOf(text), styleOf(edit.new)];
  const foreign = style && sent && style.tabs !== sent.tabs && !styleOf(edit.old) && !(sent.tabs && keepTabs);
  const restyle = foreign && lines.length > 1 && indentOf(edit.new) === "" && !isBlank(first);
  return { ...range, text: restyle ? reindent(edit.new, text) : edit.new };
}
