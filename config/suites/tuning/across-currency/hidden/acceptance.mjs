import assert from "node:assert/strict";
import { formatPrice, toCents } from "./money.js";
import { receiptLine } from "./receipt.js";

assert.equal(formatPrice(250), "$2.50");
assert.equal(formatPrice(99, "£"), "£0.99");
assert.equal(toCents(1.1), 110);
assert.equal(receiptLine({ name: "Tea", cents: 320 }), "Tea: €3.20");
