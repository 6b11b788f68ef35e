import { isBlank } from "./indent.ts";

export interface Range {
  start: number;
  end: number;
}

/** Enough to show that a match is ambiguous, and to find the one at the right depth among its likes. */
const MAX_MATCHES = 200;

const WORD = /[\p{L}\p{N}_$]/u;
const OPERATOR = /[-+*/%<>=!&|^]/;
const STRING_OR_SPACE = /"(?:[^"\\]|\\.){0,500}"|(?<!\w)[frb]?'(?:[^'\\]|\\.){0,500}'|`[^`]{0,500}`|\s+/g;

export function straighten(text: string): string {
  return text.replace(/[\u2018-\u201b]/g, "'").replace(/[\u201c-\u201f]/g, '"');
}

/** A line without what models miscopy: the shape of quotes and dashes, and space that separates no two tokens. */
function keyOf(line: string): string {
  const folded = straighten(line.trim())
    .replace(/[\u2010-\u2015]/g, "-")
    .replace(/[\u00a0\u202f]/g, " ");
  return folded.replace(STRING_OR_SPACE, (found: string, at: number) => {
    if (!isBlank(found)) return found;
    const [left, right] = [folded.charAt(at - 1), folded.charAt(at + found.length)];
    return [WORD, OPERATOR].some((kind) => kind.test(left) && kind.test(right)) ? " " : "";
  });
}

/** Where `needle` occurs, overlaps included. */
export function occurrences(text: string, needle: string, wanted = (_: Range) => true): Range[] {
  const found: Range[] = [];
  for (let at = text.indexOf(needle); at !== -1 && found.length < MAX_MATCHES; at = text.indexOf(needle, at + 1)) {
    const range = { start: at, end: at + needle.length };
    if (wanted(range)) found.push(range);
  }
  return found;
}

/** Whether a range starts or ends inside a name, number or comparison, as `x = 1` does in `max = 1.5`. */
export function splitsToken(text: string, { start, end }: Range): boolean {
  const inside = (at: number) => at > 0 && /^\w\w/.test(text.slice(at - 1, at + 1));
  return inside(start) || inside(end) || /^(\d\.\d|[-+*/<>=!]=)/.test(text.slice(end - 1, end + 2));
}

export const lineStart = (text: string, at: number) => (at === 0 ? 0 : text.lastIndexOf("\n", at - 1) + 1);
export const lineEnd = (text: string, at: number) => (text.includes("\n", at) ? text.indexOf("\n", at) : text.length);

/** The index of the line that holds an offset. */
export function lineIndex(text: string, offset: number): number {
  let index = 0;
  for (let at = text.indexOf("\n"); at !== -1 && at < offset; at = text.indexOf("\n", at + 1)) index++;
  return index;
}

/** The last of the ascending `starts` that is at or before `offset`. */
export function rowAt(starts: readonly number[], offset: number): number {
  let [low, high] = [0, starts.length - 1];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if ((starts[middle] ?? 0) <= offset) low = middle;
    else high = middle - 1;
  }
  return low;
}

/** Returns a search of `text` that goes by keys and skips blank lines. Its ranges have no space at either end. */
export function looseSearch(text: string): (old: string) => Range[] {
  const [keys, keyStarts, textStarts]: [string[], number[], number[]] = [[], [], []];
  let [keyAt, textAt] = [0, 0];
  for (const line of text.split("\n")) {
    const key = keyOf(line);
    if (key !== "") {
      keys.push(key);
      keyStarts.push(keyAt);
      textStarts.push(textAt);
      keyAt += key.length + 1;
    }
    textAt += line.length + 1;
  }
  const haystack = keys.join("\n");

  // A key keeps every visible character of its line, so counting those leads back from one to the other.
  function textOffset(keyOffset: number): number {
    const row = rowAt(keyStarts, keyOffset);
    let skip = haystack.slice(keyStarts[row], keyOffset).replace(/\s/g, "").length;
    let at = textStarts[row] ?? 0;
    while (isBlank(text.charAt(at)) || skip-- > 0) at++;
    return at;
  }
  const splitsOperator = (at: number) => OPERATOR.test(haystack.charAt(at - 1)) && OPERATOR.test(haystack.charAt(at));

  return (old) => {
    const needle = old.split("\n").map(keyOf).filter(Boolean).join("\n");
    if (needle === "") return [];
    const [opensLine, closesLine] = [/^\s*\n|^\t|^ {2}/.test(old), old.slice(old.trimEnd().length).includes("\n")];
    const fits = (range: Range) =>
      !splitsToken(haystack, range) &&
      !splitsOperator(range.start) &&
      !splitsOperator(range.end) &&
      (!opensLine || (haystack[range.start - 1] ?? "\n") === "\n") &&
      (!closesLine || (haystack[range.end] ?? "\n") === "\n");
    return occurrences(haystack, needle, fits).map(({ start, end }) => ({
      start: textOffset(start),
      end: textOffset(end - 1) + 1,
    }));
  };
}
