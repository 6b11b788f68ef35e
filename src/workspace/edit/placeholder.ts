import { hunks } from "../hunks.ts";

const COMMENT = /^(?:\/\/+|#+|--|;+|%+|\{?\/\*+|<!--|\(\*|"""|''')(.*?)(?:\*+\/\}?|-->|\*\)|"""|''')?$/;
const DOTS = /^(\.{3,}|…)[,;]?$/;
const CODE =
  "(?:code|file|implementations?|functions?|methods?|class(?:es)?|logic|imports|content|body|lines|tests|fields|" +
  "cases|routes|handlers|properties|props|styles|rules|config(?:uration)?|settings|definitions|components?|module|" +
  "script|items|entries|sections|helpers|options|steps|members|markup|stuff)";
const SAME =
  "(?:unchanged|unmodified|untouched|(?:the )?same(?: as (?:before|above))?|as (?:before|is|it is|it was|above)|omitted|elided|" +
  "(?:goes |go )?here|for brevity)";
const VERB = "(?:(?:is|are|remains?|stays?|left|kept) )?";
const OTHERS = "(?:the |all |your )?(?:rest|remainder|remaining|existing|previous|original|other|unchanged|same)";

/** Whole comments that stand for code. Each is anchored, since ordinary comments use the same words. */
const PHRASES = [
  `(?:keep )?${OTHERS}(?: of)?(?: \\w+){0,2} ${CODE}(?: (?:and|of|for) \\w+(?: \\w+)?)?(?: ${VERB}${SAME})*`,
  `(?:keep )?(?:${OTHERS}(?: \\w+){0,4}|everything else|${CODE}) ${VERB}${SAME}(?: ${SAME})?`,
  "unchanged|same as before|as before|no changes?(?: (?:here|below|above|needed))?",
  "(?:\\w+ ){0,4}(?:omitted|truncated|elided) for brevity",
].map((phrase) => new RegExp(`^(?:${phrase})$`));
const HINTS =
  /\b(rest|remaining|existing|previous|original|other|unchanged|same|omitted|more|etc|before|so on|resto?e?)\b|其余|其他|省略|不变|остальн/;

/** Whether a line stands for code that was left out, such as `// ... rest unchanged`. A bare `...` may be real code. */
export function isPlaceholder(line: string): boolean {
  const trimmed = line.trim().replace(/^(pass|\.{3}) +(?=#|\/\/)/, "");
  if (trimmed.length > 120) return false;
  const note = (COMMENT.exec(trimmed) ?? /^[[(]?((?:\.{3}|…) .*)$/.exec(trimmed))?.[1]?.trim().toLowerCase();
  if (note === undefined) return false;
  if (DOTS.test(note) || (/^[[(]?(\.{3}|…)/.test(note) && HINTS.test(note))) return true;
  const words = note.replace(/^todo\b|[^\p{L}\p{N}_]+/gu, " ").trim();
  // "Other options" and "previous state" are headings, unless dots or brackets set them off.
  if (/^(other|previous|original|remaining|same) \w+$/.test(words) && !/[[(…]|\.{3}|code|unchanged/.test(note))
    return false;
  return PHRASES.some((phrase) => phrase.test(words));
}

/** A placeholder that `after` has in the place of code in `before`. */
export function placeholderForCode(before: string, after: string): string | undefined {
  const code = (text: string) => text.split("\n").flatMap((line) => line.trim() || []);
  const [old, now] = [code(before), code(after)];
  const changes = hunks(old, now);
  const removesCode = changes.some(({ from, to }) => old.slice(from, to).some((line) => !COMMENT.test(line)));
  for (const { from, to, start, end } of removesCode ? changes : []) {
    const shrinks = to - from > end - start;
    const found = now.slice(start, end).find((line) => isPlaceholder(line) || (shrinks && DOTS.test(line)));
    if (found && (shrinks || !old.includes(found))) return found;
  }
  return undefined;
}
