import { Refusal } from "../lib/refusal.js";

export function cancel(shipment) {
  if (shipment.events.length > 0) throw new Refusal("already on its way");
  shipment.events.push({ type: "cancelled" });
  return shipment.cents;
}
