import { indentOf } from "../edit/indent.ts";
import { isPlaceholder } from "../edit/placeholder.ts";
import { align, isSignificant, keyOf, type Pair } from "./align.ts";
import { namesIn } from "./words.ts";

/** The indentation of a line that may not exist. */
export const marginOf = (line = "") => indentOf(line);

/** Moves lines from one margin to another. */
export function shift(lines: readonly string[], from: string, to: string): string[] {
  return lines.map((line) => (line.trim() && line.startsWith(from) ? to + line.slice(from.length) : line));
}

/** The lines between two that the file and the block share. */
interface Gap {
  omitted: string[];
  added: string[];
  /** The shared line that ends the gap; the last gap has none. */
  next: string[];
}

function gapsOf(file: readonly string[], block: readonly string[], pairs: Pair[]): Gap[] {
  let [i, j] = [0, 0];
  return [...pairs, [file.length, block.length] as Pair].map(([nextI, nextJ]) => {
    const [ours, theirs] = [file[nextI], block[nextJ]];
    const next = theirs === undefined ? [] : [ours?.trimEnd() === theirs.trimEnd() ? ours : theirs];
    const gap = { omitted: file.slice(i, nextI), added: block.slice(j, nextJ), next };
    [i, j] = [nextI + 1, nextJ + 1];
    return gap;
  });
}

function withoutFinalBlanks(lines: string[]): string[] {
  return lines.slice(0, lines.findLastIndex((line) => line.trim()) + 1);
}

/**
 * Lays a block over the lines that it resembles. Lines that it leaves out stay, unless others take their place, the
 * request names them, or leaving them out is all that the block does. Undefined when the two share no line.
 */
export function mergeLines(file: readonly string[], given: readonly string[], request: string): string[] | undefined {
  const pairs = align(file, given);
  const anchors = pairs.filter(([i]) => isSignificant(file[i] ?? ""));
  const [first] = anchors;
  if (!first) return undefined;
  const block = shift(given, marginOf(given[first[1]]), marginOf(file[first[0]]));
  const gaps = gapsOf(file, block, pairs);
  const isWhole = anchors.length * 2 >= file.filter(isSignificant).length;
  const written = new Set(namesIn(block.join("\n").toLowerCase()));
  const unwanted = new Set(namesIn(request.toLowerCase()).filter((name) => name.length > 2 && !written.has(name)));
  const isUnwanted = (line: string) => namesIn(line.toLowerCase()).some((name) => unwanted.has(name));
  const isMoved = (line: string) => isSignificant(line) && gaps.some(({ added }) => added.includes(line));
  const onlyOmits =
    gaps.every(({ added }) => !added.some(isSignificant)) && pairs.every(([i, j]) => file[i] === block[j]);

  return gaps.flatMap(({ omitted, added, next }, index) => {
    const hole = added.findIndex(isPlaceholder);
    if (hole >= 0) {
      return [
        ...added.slice(0, hole),
        ...omitted,
        ...added.slice(hole).filter((line) => !isPlaceholder(line)),
        ...next,
      ];
    }
    const isEdge = index === 0 || index === gaps.length - 1;
    const lost = omitted.filter(isSignificant).length;
    const gained = added.filter(isSignificant).length;
    const inReach = !isEdge || (isWhole && lost <= Math.max(2, gained));
    const isReplaced = gained > 0 && lost <= 2 * gained + 1;
    const isDropped = gained === 0 && lost <= 3 && omitted.some(isUnwanted);
    const stays = (line: string) => {
      if (!inReach) return true;
      if (isMoved(line) || (onlyOmits && (isWhole || lost <= 3))) return false;
      return keyOf(line) || /^\s*(#|\/\/|;)/.test(line) ? !(isUnwanted(line) && lost <= 3) : !(isReplaced || isDropped);
    };
    const kept = omitted.filter(stays);
    if (index === 0) return [...kept, ...added, ...next];
    return [
      ...(kept.some((line) => line.trim()) ? withoutFinalBlanks(added) : added),
      ...(added.length && !kept.some((line) => line.trim()) ? [] : kept),
      ...next,
    ];
  });
}
