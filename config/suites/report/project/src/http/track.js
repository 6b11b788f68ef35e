import { isTrackingCode } from "../booking/codes.js";
import { find } from "../booking/store.js";
import { Refusal } from "../lib/refusal.js";
import { statusOf } from "../tracking/status.js";

export function getTracking({ code = "" }) {
  const shipment = isTrackingCode(code) && find(code);
  if (!shipment) throw new Refusal("unknown tracking code");
  return { status: statusOf(shipment) };
}
