const numbersIn = (version: string) => (version.match(/\d+/g) ?? []).map(Number);

/** Compares number by number. `localeCompare` could too, but its first call takes 8 ms. */
export function isAtLeast(found: string, wanted: string): boolean {
  const has = numbersIn(found);
  const differences = numbersIn(wanted).map((number, at) => (has[at] ?? 0) - number);
  return (differences.find((difference) => difference !== 0) ?? 0) >= 0;
}
