import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";

for (const [given, expected] of [["212", "100.0"], ["50", "10.0"], ["100", "37.8"], ["0", "-17.8"], ["98.6", "37.0"]]) {
  const printed = execFileSync(process.execPath, ["celsius.js", given], { encoding: "utf8" });
  assert.equal(printed.trim().replace(",", "."), expected);
}
