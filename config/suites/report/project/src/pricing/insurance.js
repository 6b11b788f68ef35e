export function premium(valueCents) {
  return valueCents <= 5000 ? 0 : Math.max(250, Math.round(valueCents * 0.015));
}
