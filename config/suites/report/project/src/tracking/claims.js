import { options } from "../options.js";

export function mayClaim(deliveredAt, now) {
  return now - deliveredAt <= options.claimDays * 24 * 60 * 60 * 1000;
}
