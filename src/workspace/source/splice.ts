import type { Item } from "./outline.ts";

/** Lines that take the place of `start` to `end`. */
export interface Splice {
  start: number;
  end: number;
  lines: string[];
}

/** Applies splices that do not overlap. Insertions at one place keep their order. */
export function applySplices(file: readonly string[], splices: readonly Splice[]): string[] {
  const parts: (readonly string[])[] = [];
  let done = 0;
  for (const { start, end, lines } of splices.toSorted((a, b) => a.start - b.start || a.end - b.end)) {
    parts.push(file.slice(done, start), lines);
    done = Math.max(done, end);
  }
  return [...parts, file.slice(done)].flat();
}

/** Takes out an item with its comment, and the blank lines on one side of it. */
export function removal(file: readonly string[], item: Item): Splice {
  const blanks = (from: number, step: number) => {
    let count = 0;
    while (file[from + count * step]?.trim() === "") count++;
    return count;
  };
  const [above, below] = [blanks(item.lead - 1, -1), blanks(item.end, 1)];
  const closesScope = /^\s*([}\])]|end\b|$)/.test(file[item.end + below] ?? "");
  const opensScope = item.lead === 0 || /[{:]\s*$/.test(file[item.lead - 1] ?? "");
  if (closesScope || (above < below && !opensScope)) return { start: item.lead - above, end: item.end, lines: [] };
  return { start: item.lead, end: item.end + below, lines: [] };
}
