import { estimateTokens } from "../base/text.ts";

const ERROR_WORDS =
  /(?:Error|Exception|\b(?:error|ERROR|npm ERR|FAIL(?:ED)?|failed|fatal|panic(?:ked)?|Traceback|not ok))\b/g;
const MOST_ERROR_LINES = 40;
const LONGEST_LINE = 400;
/** The characters kept from each end of a stream: more than any budget shows. */
const KEPT = 256 * 1024;

interface Line {
  number: number;
  text: string;
}

function countLines(text: string, from = 0, to = text.length): number {
  let count = 0;
  for (let at = text.indexOf("\n", from); at >= 0 && at < to; at = text.indexOf("\n", at + 1)) count++;
  return count;
}

/** A long line keeps both of its ends. */
function shorten(line: string, most: number): string {
  if (line.length <= most) return line;
  const [start, end] = [line.slice(0, most * 0.7), line.slice(-Math.ceil(most * 0.3))];
  return `${start.replace(/[\ud800-\udbff]$/, "")} [...] ${end.replace(/^[\udc00-\udfff]/, "")}`;
}

const gap = (from: number, to: number) => `[lines ${from}-${to} cut]`;

function withGaps(chosen: ReadonlyMap<number, string>, last: number): string {
  const lines: string[] = [];
  let next = 1;
  for (const [number, text] of [...chosen].sort(([a], [b]) => a - b)) {
    if (number > next) lines.push(gap(next, number - 1));
    lines.push(text);
    next = number + 1;
  }
  if (next <= last) lines.push(gap(next, last));
  return lines.join("\n");
}

/** Takes in text of any length and keeps, in bounded memory, what a reader needs: head, tail and error lines. */
export class Digest {
  private head = "";
  private tail = "";
  private length = 0;
  private newlines = 0;
  private readonly errors: Line[] = [];

  add(text: string): void {
    if (this.errors.length < MOST_ERROR_LINES) this.findErrors(text);
    if (this.head.length < KEPT) this.head += text.slice(0, KEPT - this.head.length);
    this.tail += text;
    if (this.tail.length > 2 * KEPT) this.tail = this.tail.slice(-KEPT);
    this.length += text.length;
    this.newlines += countLines(text);
  }

  private findErrors(text: string): void {
    let number = this.newlines + 1;
    let counted = 0;
    const words = new RegExp(ERROR_WORDS);
    for (let found = words.exec(text); found && this.errors.length < MOST_ERROR_LINES; found = words.exec(text)) {
      const start = text.lastIndexOf("\n", found.index) + 1;
      const end = text.indexOf("\n", found.index);
      words.lastIndex = end < 0 ? text.length : end;
      number += countLines(text, counted, start);
      counted = start;
      const begun = start === 0 ? (this.tail.slice(-LONGEST_LINE).split("\n").at(-1) ?? "") : "";
      const line = begun + text.slice(start, words.lastIndex);
      if (!this.errors.some((error) => error.text === line)) this.errors.push({ number, text: line });
    }
  }

  /** All of the text if it fits, else an excerpt that names the lines left out. `clean` is given whole lines. */
  render(tokens: number, clean = (text: string) => text): { text: string; cut: boolean } {
    if (this.length === this.tail.length) {
      const text = clean(this.tail);
      if (estimateTokens(text) <= tokens) return { text, cut: false };
    }
    const last = this.newlines + (this.tail.endsWith("\n") ? 0 : 1);
    const tail = this.tail.replace(/\n$/, "").split("\n").slice(-tokens);
    const fromEnd = tail.reverse().map((text, at) => ({ number: last - at, text }));
    const fromStart = this.head.split("\n", Math.min(tokens, last)).map((text, at) => ({ number: at + 1, text }));

    const longest = Math.max(10, Math.min(tokens / 5, LONGEST_LINE), tokens / 2 / last);
    const gapTokens = estimateTokens(`${gap(last, last)}\n`);
    const chosen = new Map<number, string>();
    let spent = gapTokens;
    const take = (lines: readonly Line[], upTo: number, extra = 0) => {
      for (const line of lines) {
        if (chosen.has(line.number)) continue;
        const text = shorten(clean(line.text), longest);
        const cost = estimateTokens(`${text}\n`) + extra;
        if (spent + cost > Math.min(upTo, tokens)) return;
        spent += cost;
        chosen.set(line.number, text);
      }
    };
    take(fromEnd, tokens * 0.4);
    take(fromStart, spent + tokens * 0.25);
    take(this.errors, tokens, gapTokens);
    take(fromEnd, tokens);
    return { text: withGaps(chosen, last), cut: true };
  }
}

/** The text if it fits in `tokens`, else its head, tail and error lines. */
export function capText(text: string, tokens: number): string {
  const digest = new Digest();
  digest.add(text);
  return digest.render(tokens).text;
}
