import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { label } from "./src/booking/label.js";
import { acceptParcel } from "./src/parcels/accept.js";
import * as weight from "./src/parcels/weight.js";

const parcel = { grams: 500, cm: [20, 20, 20] };
const to = { name: "A. Visser", street: "Kade 4", postcode: "2311 AB", city: "Leiden", country: "NL" };
assert.deepEqual(Object.keys(weight), ["billableGrams"]);
assert.equal(weight.billableGrams(parcel), 1600);
assert.match(label({ code: "PW000000011", parcel, to }), /\n1600 g$/);
assert.throws(() => acceptParcel({ ...parcel, grams: 31000 }), /too heavy/);
for (const file of ["parcels/weight", "parcels/accept", "pricing/quote", "booking/label"]) {
  assert.doesNotMatch(readFileSync(`src/${file}.js`, "utf8"), /effGrams/);
}
