import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { login } from "./login.js";
import * as pin from "./pin.js";

assert.deepEqual(Object.keys(pin), ["hide", "isValidPin"]);
assert.doesNotMatch(readFileSync("pin.js", "utf8"), /\bchk\s*[(=]/);
assert.deepEqual([pin.isValidPin("1234"), pin.isValidPin("12345"), pin.hide("123")], [true, false, "***"]);
assert.deepEqual([login("0000"), login("abcd")], ["welcome", "try again"]);
