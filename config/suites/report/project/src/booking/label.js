import { addressLines } from "../address/lines.js";
import { needsDeclaration } from "../parcels/customs.js";
import { effGrams } from "../parcels/weight.js";

export function label({ code, parcel, to }) {
  const customs = needsDeclaration(to.country) ? ["CUSTOMS"] : [];
  return [code, ...addressLines(to), `${effGrams(parcel)} g`, ...customs].join("\n");
}
