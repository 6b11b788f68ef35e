import fc from "fast-check";
import { expect, test } from "vitest";
import { nearest, printable } from "../../src/base/text.ts";

test("no control character but tab and newline survives printable", () => {
  const piece = fc.oneof(
    fc.constantFrom("\x1b[2J", "\x1b]0;t\x07", "\x9b", "\r", "\x1b"),
    fc.string({ unit: "binary" }),
  );
  fc.assert(
    fc.property(fc.array(piece), (pieces) => !/(?![\n\t])\p{Cc}/u.test(printable(pieces.join("")))),
    { seed: 1 },
  );
});

test("nearest finds a mistyping, and nothing for an unrelated word", () => {
  expect(nearest("modle", ["mode", "model"])).toBe("model");
  expect(nearest("banana", ["context", "model"])).toBeUndefined();
});
