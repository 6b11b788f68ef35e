import { volume } from "../lib/units.js";

/** The real weight, or that of the space taken when it is more. */
export function effGrams(parcel) {
  return Math.max(parcel.grams, Math.ceil(volume(parcel.cm) / 5));
}
