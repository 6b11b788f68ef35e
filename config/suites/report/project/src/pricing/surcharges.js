import { Refusal } from "../lib/refusal.js";

const SERVICE_CENTS = { economy: 0, standard: 100, express: 600 };

export function serviceSurcharge(service) {
  if (!(service in SERVICE_CENTS)) throw new Refusal(`unknown service ${service}`);
  return SERVICE_CENTS[service];
}
