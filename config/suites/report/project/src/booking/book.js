import { addressProblems } from "../address/validate.js";
import { Refusal } from "../lib/refusal.js";
import { acceptParcel } from "../parcels/accept.js";
import { quote } from "../pricing/quote.js";
import { trackingCode } from "./codes.js";

export function book(serial, parcel, to, service) {
  const problems = addressProblems(to);
  if (problems.length > 0) throw new Refusal(`check the ${problems.join(", ")}`);
  acceptParcel(parcel);
  return { code: trackingCode(serial), parcel, to, service, cents: quote(parcel, to.country, service), events: [] };
}
