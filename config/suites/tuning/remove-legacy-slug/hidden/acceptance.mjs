import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import * as strings from "./strings.js";

assert.deepEqual(Object.keys(strings), ["capitalize", "slug"]);
assert.doesNotMatch(readFileSync("strings.js", "utf8"), /legacySlug\s*[(=]/);
assert.equal(strings.slug(" Hello  World"), "hello-world");
assert.equal(strings.capitalize("tea"), "Tea");
