import assert from "node:assert/strict";
import { test } from "node:test";
import { pageCount, pageOf } from "./paginate.js";

test("a partly filled page counts", () => assert.equal(pageCount(25, 10), 3));
test("pages start at 1", () => assert.deepEqual(pageOf([1, 2, 3], 2, 2), [3]));
