export function formatPrice(cents) {
  return "$" + (cents / 100).toFixed(2);
}

export function toCents(amount) {
  return Math.round(amount * 100);
}
