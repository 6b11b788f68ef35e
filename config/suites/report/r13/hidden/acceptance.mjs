import assert from "node:assert/strict";
import { quote } from "./src/pricing/quote.js";

const price = (grams) => quote({ grams, cm: [10, 10, 10] }, "NL", "economy");
assert.deepEqual([300, 1000, 1001, 4400].map(price), [483, 483, 546, 735]);
