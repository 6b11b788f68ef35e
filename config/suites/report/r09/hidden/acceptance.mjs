import assert from "node:assert/strict";
import { orientation } from "./canvas.js";

assert.equal(orientation({ width: 5, height: 5 }), "square");
assert.equal(orientation({ width: 6, height: 5 }), "landscape");
assert.equal(orientation({ width: 4, height: 5 }), "portrait");
