import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";

for (const [given, expected] of [["3 17 9", "17"], ["100 25", "100"], ["-4 -2 -9", "-2"], ["8 8 1", "8"]]) {
  const printed = execFileSync(process.execPath, ["maior.js", ...given.split(" ")], { encoding: "utf8" });
  assert.equal(printed.trim(), expected);
}
