import { options } from "../options.js";

export function recordMissed(shipment) {
  shipment.events.push({ type: "missed" });
  const attempts = shipment.events.filter((event) => event.type === "missed").length;
  if (attempts >= options.maxAttempts) shipment.events.push({ type: "returned" });
}
