import { Refusal } from "../lib/refusal.js";
import { effGrams } from "./weight.js";

export function acceptParcel(parcel) {
  if (Math.max(...parcel.cm) > 175) throw new Refusal("too long");
  if (effGrams(parcel) > 30000) throw new Refusal("too heavy");
}
