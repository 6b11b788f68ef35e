import { isBinary } from "../edit/bytes.ts";
import { type Hunk, hunks, patch, splitLines } from "../hunks.ts";

/** Two insertions at one place collide, since their order is unknown. Changes that only touch do not. */
function collide(a: Hunk, b: Hunk): boolean {
  return (a.from < b.to && b.from < a.to) || (a.from === b.from && a.to === b.to);
}

/** `base` with the changes of both sides, or undefined when they change the same lines in different ways. */
export function mergeBytes(base: Buffer, left: Buffer, right: Buffer): Buffer | undefined {
  if ([base, left, right].some(isBinary)) return undefined;
  // A last line is given a line end for the comparison, or adding a line below it would count as changing it.
  const isOpen = (bytes: Buffer) => bytes.length > 0 && bytes.at(-1) !== 10;
  const lineEnd = [base, left, right].some((bytes) => bytes.includes("\r\n")) ? "\r\n" : "\n";
  const linesOf = (bytes: Buffer) => splitLines(bytes.toString("latin1") + (isOpen(bytes) ? lineEnd : ""));
  const original = linesOf(base);
  const [ours = [], theirs = []] = [left, right]
    .map(linesOf)
    .map((lines) =>
      hunks(original, lines).map((hunk) => ({ ...hunk, text: lines.slice(hunk.start, hunk.end).join("") })),
    );
  const own = theirs.filter((b) => !ours.some((a) => a.from === b.from && a.to === b.to && a.text === b.text));
  if (own.some((b) => ours.some((a) => collide(a, b)))) return undefined;

  const all = [...ours, ...own].sort((a, b) => a.from - b.from || a.to - b.to);
  const merged = patch(original, all, ({ text }) => [text]).join("");
  const open = isOpen(left) === isOpen(base) ? isOpen(right) : isOpen(left);
  return Buffer.from(open && merged.endsWith(lineEnd) ? merged.slice(0, -lineEnd.length) : merged, "latin1");
}
