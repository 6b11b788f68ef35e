import { expect, test } from "vitest";
import { isAtLeast } from "../../src/base/version.ts";

test("versions are compared number by number", () => {
  const rising = ["0", "0.9.9", "0.10.0", "0.24.0", "0.24.1-rc2", "0.40.2", "0.40.18", "1.0.0", "20.19"];
  for (const [at, found] of rising.entries())
    expect(rising.filter((wanted) => isAtLeast(found, wanted))).toEqual(rising.slice(0, at + 1));
});
