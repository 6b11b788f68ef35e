import assert from "node:assert/strict";
import { test } from "node:test";
import { isRecord, topScores } from "./scores.js";

test("highest scores come first", () => assert.deepEqual(topScores([9, 100, 25], 2), [100, 25]));
test("a tie is no record", () => assert.equal(isRecord(9, [9, 3]), false));
