import assert from "node:assert/strict";
import { joinForm } from "./web/join.js";

for (const tier of ["child", "student", "adult", "senior"]) assert.match(joinForm(), new RegExp(`<option value="${tier}">`));
