import { addWorkdays } from "../lib/workdays.js";
import { options } from "../options.js";

const WORKDAYS = { economy: 5, standard: 3, express: 1 };

export function estimatedArrival(bookedAt, service) {
  const late = bookedAt.getUTCHours() >= options.cutoffHour ? 1 : 0;
  return addWorkdays(bookedAt, WORKDAYS[service] + late).toISOString().slice(0, 10);
}
