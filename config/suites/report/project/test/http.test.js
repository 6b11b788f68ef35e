import assert from "node:assert/strict";
import { test } from "node:test";
import { route } from "../src/http/router.js";

const get = (path) => route(new URL(path, "http://localhost"));

test("price of two kilos", () => assert.deepEqual(get("/price?grams=2000&country=DE").body, { cents: 1045 }));
test("a started kilo is paid in full", () => assert.deepEqual(get("/price?grams=1200&country=DE").body, { cents: 1045 }));
test("an unknown country is refused", () => assert.equal(get("/price?grams=500&country=XX").status, 422));
