import assert from "node:assert/strict";
import { readdirSync } from "node:fs";

assert.deepEqual(readdirSync(".", { recursive: true }).filter((path) => path.endsWith(".bak")), []);
