import { createReadStream } from "node:fs";
import { estimateTokens } from "../base/text.ts";
import { plainText } from "./edit/bytes.ts";

/** A longer line is cut when shown, unless the budget has room for all of it. */
const MAX_LINE = 2000;

export interface Page {
  text: string;
  /** The number of the last line shown. */
  last: number;
  /** Whether a line was shown only in part. */
  cut: boolean;
}

export function linesOf(text: string): string[] {
  return text === "" ? [] : text.replace(/\n$/, "").split("\n");
}

/** As many of `lines` as fit in `budget` tokens, and at least the start of one. The first has the number `first`. */
export function page(lines: readonly string[], first: number, budget: number): Page {
  const shown: string[] = [];
  let left = budget;
  let cut = false;
  for (const line of lines) {
    let text = line.slice(0, Math.max(left, 0) * 8 + 80);
    if (text !== line || estimateTokens(text) >= left) {
      if (shown.length > 0 && line.length <= MAX_LINE) break;
      text = text.slice(0, shown.length > 0 ? 200 : undefined);
      while (text.length > 80 && estimateTokens(text) >= left) text = text.slice(0, text.length * 0.8);
    }
    cut ||= text !== line;
    shown.push(text === line ? line : `${text.replace(/[\ud800-\udbff]$/, "")} [line cut]`);
    left -= estimateTokens(text) + 1;
    if (left <= 0) break;
  }
  return { text: shown.join("\n"), last: first + shown.length - 1, cut };
}

/** Up to `bytes` of a file's text from the line numbered `first`, read in bounded memory. */
export async function textFrom(path: string, first: number, bytes: number, signal?: AbortSignal): Promise<string> {
  const kept: Buffer[] = [];
  let [line, size] = [1, 0];
  for await (const chunk of createReadStream(path, { highWaterMark: 1 << 20, signal }) as AsyncIterable<Buffer>) {
    let at = 0;
    while (line < first && at < chunk.length) {
      const end = chunk.indexOf(10, at);
      at = end === -1 ? chunk.length : end + 1;
      if (end !== -1) line++;
    }
    if (at < chunk.length) kept.push(chunk.subarray(at));
    size += chunk.length - at;
    if (size >= bytes) break;
  }
  return plainText(Buffer.concat(kept).subarray(0, bytes));
}
