import assert from "node:assert/strict";
import { test } from "node:test";
import { addressProblems } from "../src/address/validate.js";

const address = { name: "A. Visser", street: "Kade 4", postcode: "2311 AB", city: "Leiden", country: "NL" };

test("a full address is fine", () => assert.deepEqual(addressProblems(address), []));
test("postcodes go by country", () => assert.deepEqual(addressProblems({ ...address, country: "DE" }), ["postcode"]));
