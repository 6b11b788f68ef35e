import fc from "fast-check";
import { expect, test } from "vitest";
import { mergeBytes } from "../../src/workspace/checkpoints/merge.ts";
import { plainText, spliceBytes } from "../../src/workspace/edit/bytes.ts";
import { closestLines } from "../../src/workspace/edit/closest.ts";
import { reindent } from "../../src/workspace/edit/indent.ts";
import { matchEdit } from "../../src/workspace/edit/match.ts";

const check = (...parts) => fc.assert(fc.property(...parts), { seed: 7, numRuns: Number(process.env.RUNS ?? 1000) });
const from = (units, maxLength = 30) => fc.string({ unit: fc.constantFrom(...units), maxLength, size: "max" });
const applied = (text, { splice }) => text.slice(0, splice.start) + splice.text + text.slice(splice.end);
const visible = (text) => text.replace(/\s/g, "");

const raw = from(["a", " ", "\n", "\r\n", "\xe9", "\xff", "\xc3\xa9", "\xf0\x9f\x98\x80", "\xe2\x80", "\rx"]);
const code = from(["a", "b1", " ", "  ", "\t", "\n", "\n", "(", ")", "{", "}", ":", "=", "'", '"', "é", "😀"]);
const noise = from(
  ["a", " ", "\t", "\n", "\r", "\\n", '\\"', "1: ", "2\t", "“", '"', "// ...", "$&", "\ufeff", "\u2028"],
  12,
);

test("bytes outside the match never change", () => {
  const added = from(["z", "\n", "ü"]);
  check(fc.constantFrom("", "\xef\xbb\xbf"), raw, raw, raw, added, (bom, head, middle, tail, text) => {
    const [before, after] = [`${bom}${head}<`, `>${tail}`].map((part) => Buffer.from(part, "latin1"));
    const bytes = Buffer.concat([before, Buffer.from(middle, "latin1"), after]);
    const plain = plainText(bytes);
    const splice = { start: plain.indexOf("<") + 1, end: plain.indexOf(">"), text };
    const result = spliceBytes(bytes, splice);
    expect(result.subarray(0, before.length)).toEqual(before);
    expect(result.subarray(-after.length)).toEqual(after);
    expect(plainText(result)).toBe(applied(plain, { splice }));
  });
});

test("writing a file's own text back changes no byte", () => {
  check(raw, (source) => {
    const bytes = Buffer.from(source, "latin1");
    const text = plainText(bytes);
    expect(spliceBytes(bytes, { start: 0, end: text.length, text })).toEqual(bytes);
  });
});

test("an edit swaps the visible characters of old for those of new, and no others", () => {
  const respace = fc.constantFrom(
    (text) => text,
    (text) => text.replace(/^ +/gm, "\t"),
    (text) => `${text.trim()} \n`,
  );
  check(code, code, code, code, respace, fc.nat(9), (head, old, tail, added, respaced, keep) => {
    const text = head + old + tail;
    const edit = { old: respaced(old), new: [...respaced(old)].slice(0, keep).join("") + added };
    const match = matchEdit(text, edit);
    if (match.kind !== "found") return;
    expect(visible(text.slice(match.splice.start, match.splice.end))).toBe(visible(edit.old));
    expect(visible(match.splice.text)).toBe(visible(edit.new));
  });
});

test("a block sent in any style and at any depth lands in the file's", () => {
  const style = fc.constantFrom("  ", "   ", "    ", "\t");
  const steps = fc.array(fc.integer({ min: -2, max: 1 }), { minLength: 2, maxLength: 8 });
  check(style, style, steps, fc.nat(3), fc.nat(20), (real, sent, moves, shift, pick) => {
    let depth = 0;
    const depths = [0, ...moves.map((move) => (depth = Math.max(depth + move, 0)))];
    const lines = depths.map((level, at) => [level, `line${at}${depths[at + 1] > level ? ":" : "()"}`]);
    const at = pick % lines.length;
    const [level] = lines[at];
    const changed = lines.toSpliced(at, 0, [level, "if added:"], [level + 1, "added()"]);
    const render = (rows, unit, base) => rows.map(([deep, text]) => unit.repeat(deep + base) + text).join("\n");
    const file = (rows) => `def f():\n${render(rows, real, 1)}\nend()\n`;
    const edit = { old: render(lines, sent, shift), new: render(changed, sent, shift) };
    // An exact match takes the new text as it is.
    fc.pre(!file(lines).includes(edit.old));
    expect(applied(file(lines), matchEdit(file(lines), edit))).toBe(file(changed));
    expect(reindent(edit.new, file(lines), real)).toBe(render(changed, real, 1));
  });
});

test("any input gets an answer within the text", () => {
  check(noise, noise, noise, noise, (head, old, tail, added) => {
    const text = plainText(head + old + tail);
    const { splice = { start: 0, end: 0 } } = matchEdit(text, { old: old.replace(" ", "  "), new: added });
    expect(0 <= splice.start && splice.start <= splice.end && splice.end <= text.length).toBe(true);
    expect(closestLines(text.split("\n"), old)?.from ?? 0).toBeGreaterThanOrEqual(0);
  });
});

test("a merge with an unchanged side gives the other side", () => {
  check(raw, raw, (first, second) => {
    const [base, other] = [first, second].map((text) => Buffer.from(text, "latin1"));
    expect(mergeBytes(base, base, other)).toEqual(other);
    expect(mergeBytes(base, other, base)).toEqual(other);
    expect(mergeBytes(base, other, other)).toEqual(other);
  });
});
