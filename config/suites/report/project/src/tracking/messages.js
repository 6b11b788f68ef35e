import { statusOf } from "./status.js";

export function textMessage(shipment) {
  return `Parcelway ${shipment.code}: ${statusOf(shipment)}.`;
}
