import assert from "node:assert/strict";
import { Playlist } from "./playlist.js";

const list = new Playlist("Run");
assert.equal(list.totalSeconds(), 0);
list.add("One", 100);
list.add("Two", 45);
list.add("Three", 5);
list.remove("Two");
assert.equal(list.totalSeconds(), 105);
assert.deepEqual([list.name, list.titles()], ["Run", ["One", "Three"]]);
