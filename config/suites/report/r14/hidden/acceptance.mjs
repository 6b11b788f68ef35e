import assert from "node:assert/strict";
import { estimatedArrival } from "./src/delivery/estimate.js";
import { quote } from "./src/pricing/quote.js";

const monday = new Date("2024-03-04T09:00:00Z");
const services = { economy: [483, "11"], standard: [583, "07"], priority: [783, "06"], express: [1083, "05"] };
for (const [service, [cents, day]] of Object.entries(services)) {
  assert.equal(quote({ grams: 900, cm: [10, 10, 10] }, "NL", service), cents);
  assert.equal(estimatedArrival(monday, service), `2024-03-${day}`);
}
