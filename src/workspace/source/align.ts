import { SatyrnError } from "../../base/errors.ts";
import { overlap, tokensOf } from "./words.ts";

/** A line of the file, and the line of the block that is a version of it. */
export type Pair = [file: number, block: number];

const MOST_CELLS = 20_000_000;
const ALIKE = 0.55;
/** What it costs to jump over lines of the file, so that a fragment lands in one place. */
const JUMP = 0.35;

/** The name that a line such as `port = 80` or `"port": 80,` sets. */
export function keyOf(line: string): string | undefined {
  return /^\s*(?:export\s+)?["']?([\w.-]+)["']?\s*(?:==?|:)\s*\S/.exec(line)?.[1];
}

export function isSignificant(line: string): boolean {
  return /[\p{L}\d]/u.test(line);
}

function scorer(file: readonly string[], block: readonly string[]): (i: number, j: number) => number {
  const describe = (line: string) => ({ text: line.trim(), key: keyOf(line), tokens: tokensOf(line) });
  const [ours, theirs] = [file.map(describe), block.map(describe)];
  const known = new Set(ours.map(({ text }) => text));
  const kept = new Set(theirs.map(({ text }) => text));
  return (i, j) => {
    const [a, b] = [ours[i], theirs[j]];
    if (!a || !b) return 0;
    if (a.text === b.text) return isSignificant(a.text) ? 1 : 0.1;
    if (a.key && a.key === b.key) return 0.6 + 0.3 * overlap(a.tokens, b.tokens);
    if ((a.key && b.key) || (known.has(b.text) && kept.has(a.text))) return 0;
    const alike = overlap(a.tokens, b.tokens);
    return alike >= ALIKE ? 0.9 * alike : 0;
  };
}

/** The best way to lay a block's lines over a file's, in order. */
export function align(file: readonly string[], block: readonly string[]): Pair[] {
  const width = block.length + 1;
  if (file.length * width > MOST_CELLS) {
    throw new SatyrnError(
      "The block is too long to merge.",
      "Send only the lines that change, with one line around them.",
    );
  }
  const score = scorer(file, block);
  // `close` holds the best score that ends on this line of the file, `best` the best on or before it.
  const close = new Float32Array((file.length + 1) * width);
  const best = new Float32Array(close.length);
  const at = (table: Float32Array, i: number, j: number) => table[i * width + j] ?? 0;
  const before = (i: number, j: number) => Math.max(at(close, i, j), at(best, i, j) - JUMP);
  for (let i = 1; i <= file.length; i++) {
    for (let j = 1; j < width; j++) {
      const gain = score(i - 1, j - 1);
      close[i * width + j] = Math.max(at(close, i, j - 1), gain > 0 ? before(i - 1, j - 1) + gain : 0);
      best[i * width + j] = Math.max(at(best, i - 1, j), at(close, i, j));
    }
  }
  const pairs: Pair[] = [];
  const rewind = (i: number, j: number) => {
    let row = i;
    while (row > 0 && at(best, row - 1, j) === at(best, i, j)) row--;
    return row;
  };
  let j = block.length;
  let i = rewind(file.length, j);
  while (i > 0 && j > 0 && at(close, i, j) > 0) {
    if (at(close, i, j) === at(close, i, --j)) continue;
    pairs.push([--i, j]);
    if (at(close, i, j) < at(best, i, j) - JUMP) i = rewind(i, j);
  }
  return pairs.reverse();
}
