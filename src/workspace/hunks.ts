import { diffArrays } from "diff";

/** `before[from, to)` became `after[start, end)`. */
export interface Hunk {
  from: number;
  to: number;
  start: number;
  end: number;
}

/** Diffing takes time with the square of this. Past it, all from the first difference to the last is one hunk. */
export const MAX_DIFFERENCES = 2000;

/** Where two lists differ, in order. */
export function hunks(before: readonly string[], after: readonly string[]): Hunk[] {
  const shorter = Math.min(before.length, after.length);
  let head = 0;
  while (head < shorter && before[head] === after[head]) head++;
  let tail = 0;
  while (tail < shorter - head && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const whole = { from: head, to: before.length - tail, start: head, end: after.length - tail };
  const parts = diffArrays(before.slice(head, whole.to), after.slice(head, whole.end), {
    maxEditLength: MAX_DIFFERENCES,
  });
  if (!parts) return [whole];

  const found: Hunk[] = [];
  let [from, start] = [head, head];
  let open: Hunk | undefined;
  for (const { added, removed, count } of parts) {
    if (!added && !removed) open = undefined;
    else if (!open) {
      open = { from, to: from, start, end: start };
      found.push(open);
    }
    if (!added) from += count;
    if (!removed) start += count;
    if (open) [open.to, open.end] = [from, start];
  }
  return found;
}

/** A copy of `items` with each hunk's range replaced. The hunks are in order, and do not overlap. */
export function patch<T, H extends Hunk>(items: readonly T[], changes: readonly H[], replace: (hunk: H) => T[]): T[] {
  const pieces: T[][] = [];
  let at = 0;
  for (const hunk of changes) {
    pieces.push(items.slice(at, hunk.from), replace(hunk));
    at = hunk.to;
  }
  return [...pieces, items.slice(at)].flat();
}

/** Lines with their line ends. */
export function splitLines(text: string): string[] {
  return text === "" ? [] : text.split(/(?<=\n)/);
}
