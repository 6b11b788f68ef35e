const OUTSIDE_EU = new Set(["CH"]);

export function needsDeclaration(country) {
  return OUTSIDE_EU.has(country);
}
