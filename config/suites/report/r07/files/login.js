import { chk } from "./pin.js";

export function login(pin) {
  return chk(pin) ? "welcome" : "try again";
}
