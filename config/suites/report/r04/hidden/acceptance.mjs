import assert from "node:assert/strict";
import { topScores } from "./scores.js";

const scores = [5, 1000, 70, 300];
assert.deepEqual(topScores(scores, 3), [1000, 300, 70]);
assert.deepEqual(scores, [5, 1000, 70, 300]);
