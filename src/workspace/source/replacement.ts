import { SatyrnError } from "../../base/errors.ts";
import { isPlaceholder } from "../edit/placeholder.ts";
import { mergeLines } from "./merge-lines.ts";
import { changeList, listedNames } from "./name-lists.ts";
import type { Item } from "./outline.ts";
import { isDefinition, type Merging } from "./side.ts";
import type { Splice } from "./splice.ts";
import { mentions, similarity } from "./words.ts";

const isDecorator = (line: string) => /^\s*(@|#\[)/.test(line);

/** Puts back the decorators and the `export` that a block left off a definition, unless the request is about them. */
function withPrefix(before: string[], [first = "", ...rest]: string[], request: string): string[] {
  if (isDecorator(first)) return [first, ...rest];
  const decorators = before.slice(
    0,
    Math.max(
      0,
      before.findIndex((line) => !isDecorator(line)),
    ),
  );
  const kept = decorators.filter((line) => !mentions(request, /\w+(?=\(|\]|$)/.exec(line.trim())?.[0] ?? line));
  const exported = /^export (default )?/.exec(before[decorators.length] ?? "")?.[0] ?? "";
  return [...kept, first.startsWith("export ") ? first : exported + first, ...rest];
}

/** A class's new header. A bare class line only says where the members go. */
export function headerReplacement({ file, block, request }: Merging, old: Item, item: Item): Splice[] {
  const header = block.linesAt(file.margin(old), item).slice(0, item.body - item.start);
  if (/^\s*class\s+\w+\s*[:{]\s*$/.test(header.join("\n"))) return [];
  return [
    { start: old.start, end: old.body, lines: withPrefix(file.lines.slice(old.start, old.body), header, request) },
  ];
}

/** An import or a list of exports gains the block's names, and loses only those that have gone or were asked out. */
function joinedList(
  { file, block, request }: Merging,
  old: Item,
  lines: string[],
  removed: readonly string[],
): string[] {
  const before = file.text(old);
  const [ours, theirs] = [listedNames(before), listedNames(lines.join("\n"))];
  if (!ours && !theirs) return lines;
  if (!ours || !theirs) return old.kind === "import" ? [before, ...lines] : ours ? [before] : lines;
  const isUnused = (name: string) => file.lines.filter((line) => mentions(line, name)).length === 1;
  const isAskedOut = (name: string) =>
    mentions(request, name) && !mentions(block.lines.join("\n"), name) && isUnused(name);
  const joined = changeList(
    before,
    theirs,
    ours.filter((name) => removed.includes(name) || isAskedOut(name)),
  );
  return joined === undefined ? [] : [joined];
}

/** A comment that the block rewrites, or adds to code that it leaves alone. Any other only labels the block. */
function commentReplacement({ file, block }: Merging, old: Item, item: Item): Splice[] {
  const was = file.lines.slice(old.lead, old.start);
  const now = block.linesAt(file.margin(old), item, item.lead).slice(0, item.start - item.lead);
  const isMeant =
    was.length === 0 ? file.gist(old) === block.gist(item) : similarity(was.join("\n"), now.join("\n")) >= 0.5;
  return now.length > 0 && isMeant && !now.some(isPlaceholder) ? [{ start: old.lead, end: old.start, lines: now }] : [];
}

/** The block's version of a part in place of the file's. `removed` are the names that this merge takes out. */
export function replacement(merging: Merging, old: Item, item: Item, removed: readonly string[]): Splice[] {
  const { file, block, request } = merging;
  const before = file.lines.slice(old.start, old.end);
  let lines = block.linesAt(file.margin(old), item);
  if (!isDefinition(old) && file.gist(old) === block.gist(item)) lines = before;
  else if (old.kind === "import" || old.kind === "exports") lines = joinedList(merging, old, lines, removed);
  else if (lines.some((line) => isPlaceholder(line) && !before.includes(line)))
    lines = mergeLines(before, lines, request) ?? before;
  else if (isDefinition(old)) {
    const docstring = item.code === item.body && item.end > item.body ? file.lines.slice(old.body, old.code) : [];
    lines = withPrefix(before, lines.toSpliced(item.body - item.start, 0, ...docstring), request);
  }
  const written = `${block.lines.join("\n")}\n${lines.join("\n")}\n${request}`;
  const lost = [...(old.alongside ?? []), ...(old.methods ?? [])].find(
    (name) => /^[\w$]+$/.test(name) && !mentions(written, name),
  );
  if (lost)
    throw new SatyrnError(`Not changed: the block would drop ${lost}.`, "Write the declaration that holds it in full.");
  return [...commentReplacement(merging, old, item), { start: old.start, end: old.end, lines }];
}
