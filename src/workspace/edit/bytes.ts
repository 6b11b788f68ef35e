// Models see a file as UTF-8 text with LF line ends and no BOM. This carries a change to that text back to the file's
// bytes. Bytes are held here in "latin1" strings, one character to a byte.
import { isUtf8 } from "node:buffer";
import { SatyrnError } from "../../base/errors.ts";
import { hunks, patch, splitLines } from "../hunks.ts";

/** The text from `start` to `end` is to become `text`. */
export interface Splice {
  start: number;
  end: number;
  text: string;
}

const BOM = "\xef\xbb\xbf";
const decode = (raw: string) => Buffer.from(raw, "latin1").toString();
const encode = (text: string) => Buffer.from(text).toString("latin1");
const lineEnd = (line = "") => /(?<!\r)\r*\n$/.exec(line)?.[0];
const withLf = (text: string) => text.replace(/(?<!\r)\r+\n/g, "\n");

/** Text as models see it. */
export function plainText(source: string | Buffer): string {
  return withLf(source.toString().replace(/^\ufeff/, ""));
}

export function isBinary(bytes: Buffer): boolean {
  return bytes.subarray(0, 8000).includes(0);
}

/** The place in `raw` of an offset in its plain `text`. */
function byteOffset(raw: string, text: string, offset: number): number {
  let [lineStart, rawStart] = [0, 0];
  for (let end = text.indexOf("\n"); end !== -1 && end < offset; end = text.indexOf("\n", end + 1)) {
    [lineStart, rawStart] = [end + 1, raw.indexOf("\n", rawStart) + 1];
  }
  const line = raw.slice(rawStart, raw.indexOf("\n", rawStart) + 1 || raw.length);
  // Bytes that are not UTF-8 have no fixed width in the text, so find the most bytes that decode to this column.
  let [low, high] = [0, line.length - (lineEnd(line)?.length ?? 0)];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (decode(line.slice(0, middle)).length <= offset - lineStart) low = middle;
    else high = middle - 1;
  }
  return rawStart + low;
}

/** Encodes `text`, taking from `raw` the bytes behind each character that is not UTF-8 there. */
function keepForeignBytes(raw: string, text: string): string {
  if (!text.includes("\ufffd") || isUtf8(Buffer.from(raw, "latin1"))) return encode(text);
  const units = (source: string) => source.match(/\P{ASCII}+|./gsu) ?? [];
  const [before, after] = [units(raw), units(text)];
  return patch(before, hunks(before.map(decode), after), ({ start, end }) => {
    const added = after.slice(start, end).join("");
    if (!added.includes("\ufffd")) return [encode(added)];
    throw new SatyrnError(
      "The file is not UTF-8, and this change would destroy the characters shown as \ufffd.",
      "Change only the text around them.",
    );
  }).join("");
}

/** `text` as bytes, with the bytes of `raw` for the lines that the two share. */
function reencode(raw: string, text: string, usualEnd: string): string {
  const [before, after] = [splitLines(raw), splitLines(text)];
  const plain = splitLines(withLf(decode(raw)));
  const known = new Map(plain.map((line, at) => [line, before[at]]));
  return patch(before, hunks(plain, after), ({ from, to, start, end }) => {
    const added = after.slice(start, end);
    const moved = added.map((line) => known.get(line));
    if (moved.every((line) => line !== undefined)) return moved;
    const ended = added.map((line, at) => {
      const replaced = before[Math.min(from + at, Math.max(to - 1, 0))];
      return line.replace("\n", lineEnd(replaced) ?? usualEnd);
    });
    return [keepForeignBytes(before.slice(from, to).join(""), ended.join(""))];
  }).join("");
}

/** Applies a splice of the plain text to the bytes. No byte outside it changes, nor any line inside that stays. */
export function spliceBytes(bytes: Buffer, splice: Splice): Buffer {
  const whole = bytes.toString("latin1");
  const bom = whole.startsWith(BOM) ? BOM : "";
  const raw = whole.slice(bom.length);
  const text = plainText(bytes);
  const [start, end] = [byteOffset(raw, text, splice.start), byteOffset(raw, text, splice.end)];
  const next = raw.indexOf("\n", end);
  const usualEnd = raw[(next === -1 ? raw.lastIndexOf("\n") : next) - 1] === "\r" ? "\r\n" : "\n";
  const middle = reencode(raw.slice(start, end), splice.text, usualEnd);
  return Buffer.from(bom + raw.slice(0, start) + middle + raw.slice(end), "latin1");
}
