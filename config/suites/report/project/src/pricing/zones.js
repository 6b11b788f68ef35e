import { Refusal } from "../lib/refusal.js";

const ZONES = { NL: "home", BE: "near", DE: "near", FR: "far", CH: "far" };

export function zoneOf(country) {
  if (!ZONES[country]) throw new Refusal(`no service to ${country}`);
  return ZONES[country];
}
