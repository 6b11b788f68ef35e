/** The names and words in a text, as written. Scripts without spaces end a name, so `把foo改成bar` has foo and bar. */
export function namesIn(text: string): string[] {
  return text.match(/[\p{Script=Latin}\d_$]+|[^\p{Script=Latin}\P{L}]+/gu) ?? [];
}

/** Lower-case parts of every name: `parseHTTPDate` and `parse_http_date` both give parse, http and date. */
export function wordsIn(text: string): string[] {
  return (text.match(/\p{Lu}+(?!\p{Ll})|\p{Lu}?\p{Ll}+|\p{Lo}+/gu) ?? []).map((word) => word.toLowerCase());
}

export function mentions(text: string, name: string): boolean {
  return text.includes(name) && namesIn(text).includes(name);
}

export function tokensOf(text: string): Set<string> {
  return new Set(text.match(/[\p{L}\d]+|[^\s\p{L}\d]/gu));
}

/** From 0 for nothing in common to 1 for the same tokens. A sign counts for less than a word. */
export function overlap(a: ReadonlySet<string>, b: ReadonlySet<string>): number {
  const weight = (token: string) => (/[\p{L}\d]/u.test(token) ? 1 : 0.3);
  let shared = 0;
  let all = 0;
  for (const token of a) {
    all += weight(token);
    if (b.has(token)) shared += 2 * weight(token);
  }
  for (const token of b) all += weight(token);
  return all === 0 ? 0 : shared / all;
}

export function similarity(a: string, b: string): number {
  return overlap(tokensOf(a), tokensOf(b));
}

/** A name without the class or module that it was given with. */
export const ownName = (name: unknown) => String(name).replace(/^.*\./, "");
