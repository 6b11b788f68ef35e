import assert from "node:assert/strict";
import { pageCount } from "./paginate.js";

assert.equal(pageCount(20, 10), 2);
assert.equal(pageCount(1, 10), 1);
assert.equal(pageCount(8, 3), 3);
