import { addPercent } from "../lib/euros.js";
import { startedKilos } from "../lib/units.js";
import { options } from "../options.js";
import { effGrams } from "../parcels/weight.js";
import { RATES } from "./rates.js";
import { serviceSurcharge } from "./surcharges.js";
import { zoneOf } from "./zones.js";

export function quote(parcel, country, service) {
  const { base, perKilo } = RATES[zoneOf(country)];
  const carriage = base + perKilo * startedKilos(effGrams(parcel));
  return addPercent(carriage, options.fuelPercent) + serviceSurcharge(service);
}
