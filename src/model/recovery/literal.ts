import { CUT_OFF, Cursor, type Fault, GARBLED, isFault } from "./cursor.ts";

export type Fields = Record<string, unknown>;

const DEEPEST = 64;
const ESCAPES: Record<string, string> = { n: "\n", t: "\t", r: "\r", b: "\b", f: "\f", "\\": "\\", "/": "/", '"': '"' };
const WORDS: Record<string, unknown> = { true: true, false: false, null: null, none: null };
const QUOTE = /"""|'''|["'“]|<\|"\|>|<escape>/y;
const AFTER_STRING = /\s*(?:[,:)\]}]|$|<\/?[|\w]|```)|\s+["']\w+["']\s*:|\s*\/\/ /y;
const AFTER_CALL = /$|<\/?[|\w]|```/y;

export function isFields(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Any value as text. String() alone throws on an object that has a key named toString. */
export function textOf(value: unknown): string {
  return typeof value === "object" ? JSON.stringify(value) : String(value);
}

function readEscape(cursor: Cursor): string {
  const code = cursor.take(/u([\da-f]{4})/iy)?.[1];
  if (code) return String.fromCharCode(Number.parseInt(code, 16));
  const letter = cursor.text[cursor.at++] ?? "";
  // In a shell's '\'' the backslash is meant. So it is in an escape that JSON lacks, as in a regular expression.
  if (letter === "'" && cursor.text.slice(cursor.at - 3, cursor.at + 1) !== "'\\''") return letter;
  return ESCAPES[letter] ?? `\\${letter}`;
}

/** Unescaped quotes inside a string come in pairs, so a quote ends it only when it is unpaired and syntax follows. */
function readString(cursor: Cursor, quote: string): string | Fault {
  if (quote.startsWith("<")) {
    const { passed, match } = cursor.until(/<\|"\|>|<escape>/g);
    return match ? passed : CUT_OFF;
  }
  const closer = quote === "“" ? "”" : quote;
  const special = /["'”\\]/g;
  let value = "";
  let paired = true;
  for (;;) {
    const { passed, match } = cursor.until(special);
    if (!match) return CUT_OFF;
    value += passed;
    if (match[0] === "\\") value += readEscape(cursor);
    else if (!cursor.text.startsWith(closer, match.index)) value += match[0];
    else {
      cursor.at = match.index + closer.length;
      if (paired && cursor.peek(AFTER_STRING)) return value;
      value += closer;
      paired = !paired;
    }
  }
}

function skipPadding(cursor: Cursor): void {
  cursor.skipSpace();
  while (cursor.take(/\/\/[^\n]*\s*/y));
}

function readKey(cursor: Cursor): string | undefined {
  const match = cursor.take(/(?:"([^"\n]{0,200})"|'([^'\n]{0,200})'|“([^”\n]{0,200})”|([\w$-]{1,200}))\s*[:=]/y);
  return match?.slice(1).find((group) => group !== undefined);
}

/** Reads items up to `closer`. A stray or missing bracket after a whole item is structure, and is forgiven. */
function readItems(cursor: Cursor, closer: string, readItem: () => Fault | undefined): Fault | undefined {
  for (skipPadding(cursor); cursor.text[cursor.at] !== closer; skipPadding(cursor)) {
    const fault = readItem();
    if (fault) return fault;
    skipPadding(cursor);
    if (closer === "}") cursor.take(/[\])]\s*(?=\})/y);
    if (closer === "]" && cursor.text[cursor.at] === "}") return undefined;
    if (closer === "}" && cursor.text[cursor.at] === "]") return undefined;
    if (cursor.peek(AFTER_CALL)) {
      cursor.leftOpen ||= cursor.atEnd;
      return undefined;
    }
    cursor.take(/,/y);
  }
  cursor.at++;
  return undefined;
}

/** Reads `key: value` or `key=value` pairs, from just inside their bracket. */
export function readFields(cursor: Cursor, closer: string, read = readValue, depth = 0): Fields | Fault {
  const fields = new Map<string, unknown>();
  const fault = readItems(cursor, closer, () => {
    const key = readKey(cursor);
    if (key === undefined) return cursor.peek(/["']?\w*["']?\s*$/y) ? CUT_OFF : GARBLED;
    const value = read(cursor, depth + 1);
    if (isFault(value)) return value;
    // Two different texts under one key leave the meaning in doubt.
    if (typeof value === "string" && (fields.get(key) ?? value) !== value) return GARBLED;
    fields.set(key, value);
    return undefined;
  });
  return fault ?? Object.fromEntries(fields);
}

/**
 * Reads a JSON, Python or Gemma literal as models write them, or gives a Fault. It repairs structure and never
 * content: a string that is not closed stays a fault, and nothing is evaluated.
 */
export function readValue(cursor: Cursor, depth = 0): unknown {
  skipPadding(cursor);
  if (depth > DEEPEST) return GARBLED;
  const quote = cursor.take(QUOTE)?.[0];
  if (quote) return readString(cursor, quote);
  if (cursor.take(/\{/y)) return readFields(cursor, "}", readValue, depth);
  if (cursor.take(/\[/y)) {
    const items: unknown[] = [];
    const fault = readItems(cursor, "]", () => {
      const item = readValue(cursor, depth + 1);
      items.push(item);
      return isFault(item) ? item : undefined;
    });
    return fault ?? items;
  }
  const word = cursor.take(/(?:true|false|null|none)\b/iy)?.[0];
  if (word) return WORDS[word.toLowerCase()];
  const number = cursor.take(/-?\d+(?:\.\d+)?(?:e[+-]?\d+)?(?![\w.])/iy)?.[0];
  return number ? Number(number) : cursor.fault();
}

/** Whether more of a string follows, which shows that a quote inside it was mistaken for its end. */
export function endedEarly(cursor: Cursor): boolean {
  return /^(?![\s\]}]*[,;]?\s*(?:[<[{`]|$))[^\n]*["']\s*\}|^[\]}]*["']/.test(
    cursor.text.slice(cursor.at, cursor.at + 400),
  );
}

/** The first value in a text of its own, such as a call's arguments. `whole` forbids a missing last bracket. */
export function parseLiteral(text: string, whole = false): unknown {
  const cursor = new Cursor(text);
  cursor.take(/\s*```\w*/y);
  const value = readValue(cursor);
  if (isFault(value)) return value;
  if (whole && cursor.leftOpen) return CUT_OFF;
  return endedEarly(cursor) ? GARBLED : value;
}
