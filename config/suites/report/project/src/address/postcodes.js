const PATTERNS = { NL: /^\d{4} ?[A-Z]{2}$/, BE: /^\d{4}$/, DE: /^\d{5}$/, FR: /^\d{5}$/, CH: /^\d{4}$/ };

export function isPostcode(country, code) {
  return PATTERNS[country]?.test(code.trim().toUpperCase()) ?? false;
}
