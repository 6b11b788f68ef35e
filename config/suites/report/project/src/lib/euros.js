export function formatEuros(cents) {
  return `EUR ${(cents / 100).toFixed(2)}`;
}

export function addPercent(cents, percent) {
  return Math.round(cents * (1 + percent / 100));
}
