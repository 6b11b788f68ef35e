import { namesIn, wordsIn } from "../../workspace/source/words.ts";

const MOST_TERMS = 64;
const UNSPACED = /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}\p{Script=Thai}]/gu;

/** Code seldom has these, so a ranking by rarity would take them for the point of a question. */
const FILLER = new Set(
  `a an and are as at be by can do does for from how i in into is it its of on or that the this to was we what when
where which who why with`.split(/\s+/),
);

/** What full-text search matches: the parts of each name, and a name of many parts or with digits as one word too. */
export function termsOf(text: string): string[] {
  return namesIn(text.normalize("NFC").replace(UNSPACED, " $& ")).flatMap((name) => {
    const parts = wordsIn(name);
    const whole = name.replace(/[_$]/g, "").toLowerCase();
    return whole === "" || whole === parts[0] ? parts : [...parts, whole];
  });
}

/** A full-text query for any of the terms. They hold no quote, so nothing in a question is read as syntax. */
export function anyTermOf(question: string): string {
  const terms = [...new Set(termsOf(question))];
  const telling = terms.filter((term) => !FILLER.has(term));
  return (telling.length > 0 ? telling : terms)
    .slice(0, MOST_TERMS)
    .map((term) => `"${term}"`)
    .join(" OR ");
}
