import { stripVTControlCharacters } from "node:util";
import { distance } from "fastest-levenshtein";

/** Text that cannot drive a terminal: no escape sequence, control character or change of direction. */
export function printable(text: string): string {
  return stripVTControlCharacters(text)
    .replaceAll("\r\n", "\n")
    .replace(/(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, "\ufffd");
}

/** The candidate that `word` is most likely a mistyping of. */
export function nearest(word: string, candidates: Iterable<string>): string | undefined {
  let best: string | undefined;
  let least = Math.max(2, Math.floor(word.length / 3)) + 1;
  for (const candidate of candidates) {
    const [typed, known] = [word.toLowerCase(), candidate.toLowerCase()];
    const edits = distance(typed, known);
    // Two letters swapped are one slip, and the commonest.
    const apart = edits === 2 && [...typed].sort().join() === [...known].sort().join() ? 0.5 : edits;
    if (apart < least) [best, least] = [candidate, apart];
  }
  return best;
}

/** Where other names are allowed too: the known one that `word` is so close to that it must be a slip. */
export function slipFor(word: string, known: readonly string[]): string | undefined {
  const near = known.includes(word) ? undefined : nearest(word, known);
  return near?.[0] === word[0]?.toLowerCase() ? near : undefined;
}

/** A hint that suggests the nearest name, or else lists them all. */
export function suggest(word: string, candidates: readonly string[]): string {
  const near = nearest(word, candidates);
  return near ? `Did you mean "${near}"?` : `Choose from: ${candidates.join(", ")}.`;
}

/**
 * A token count without a tokenizer, on the high side. Short words take one token, while digits, signs and other
 * scripts take about one a character, so the length alone would undercount logs and data by a factor of three.
 */
export function estimateTokens(text: string): number {
  let tokens = 0;
  let run = 0;
  let previous = 0;
  for (let i = 0; i < text.length; i++) {
    const code = text.charCodeAt(i);
    if (code >= 97 && code <= 122) {
      if (run++ % 5 === 0) tokens += 1;
    } else if (code >= 65 && code <= 90) {
      tokens += previous >= 65 && previous <= 90 ? 0.5 : 1;
      run = 1;
    } else {
      run = 0;
      if (code === 32) tokens += previous === 32 ? 0.1 : 0;
      else if (code >= 48 && code <= 57) tokens += previous === 32 ? 2 : 1;
      else tokens += code < 128 ? 0.8 : code < 0x800 ? 0.7 : 1.5;
    }
    previous = code;
  }
  return Math.ceil(tokens);
}

export function formatBytes(bytes: number): string {
  if (bytes >= 1e9) return `${(bytes / 1e9).toFixed(1)} GB`;
  if (bytes >= 1e6) return `${Math.round(bytes / 1e6)} MB`;
  return bytes >= 1e3 ? `${Math.round(bytes / 1e3)} kB` : `${bytes} B`;
}

export function formatSeconds(seconds: number): string {
  if (seconds < 10) return `${seconds.toFixed(1)} s`;
  const whole = Math.round(seconds);
  if (whole < 120) return `${whole} s`;
  if (whole < 3600) return `${Math.floor(whole / 60)} min ${whole % 60} s`;
  return `${Math.floor(whole / 3600)} h ${Math.floor((whole % 3600) / 60)} min`;
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** Someone else's text as one printable line of at most `most` characters. */
export function clipped(text: string, most: number): string {
  const letters = [
    ...printable(text.slice(0, most * 20))
      .replace(/\s+/g, " ")
      .trim(),
  ];
  return letters.length > most ? `${letters.slice(0, most - 1).join("")}…` : letters.join("");
}

/** The fullest of `drafts` that fits `budget` tokens, or else the last. */
export function fullest(budget: number, drafts: readonly string[]): string {
  return drafts.find((draft) => estimateTokens(draft) <= budget) ?? drafts.at(-1) ?? "";
}

/** Someone else's text in Markdown, where it stays text. */
export function codeSpan(text: string): string {
  return `\`${clipped(text, 300).replaceAll("`", "'")}\``;
}

/** Backticks that are longer than any in `text`, so that it cannot end them early. */
export function backticks(text: string, least: number): string {
  return "`".repeat([...text.matchAll(/`+/g)].reduce((most, [run]) => Math.max(most, run.length + 1), least));
}

export function fenced(text: string, language = ""): string {
  const fence = backticks(text, 3);
  return `${fence}${language}\n${text.trimEnd()}\n${fence}`;
}
