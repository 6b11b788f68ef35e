export function chk(pin) {
  return /^\d{4}$/.test(pin);
}

export function hide(pin) {
  return "*".repeat(pin.length);
}
