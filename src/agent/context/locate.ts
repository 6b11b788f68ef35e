import { GENERATED, searchText } from "../../workspace/search.ts";
import { namesIn, wordsIn } from "../../workspace/source/words.ts";

const MOST_TERMS = 40;
const MOST_HITS = 4000;
export const TEST_FILE = /(^|\/)(test_[^/]*\.py|[^/]*[._](test|spec)\.\w+)$|(^|\/)(tests?|__tests__)\//;

/** A word without the ending that grammar gives it, roughly and in any language that inflects at the end. */
function stem(word: string): string {
  return word.length <= 4 ? word : word.slice(0, Math.max(4, Math.min(6, word.length - 2)));
}

/** The words of a request that only code would spell so: with inner capitals or underscores, quoted, or called. */
export function identifiersIn(text: string): string[] {
  const marked = [...text.matchAll(/`([\w$.]+)(?:\(\))?`|([\w$]+)\(|\b([A-Z]\w+\.[a-z_]\w+)/g)];
  const shaped = namesIn(text).filter((name) => /[a-z\d][A-Z]|[^_]_[^_]/.test(name));
  const all = [...marked.flatMap((match) => (match[1] ?? match[2] ?? match[3] ?? "").split(".")), ...shaped];
  return [...new Set(all.filter((name) => name.length > 2))].slice(0, MOST_TERMS);
}

/** How much each word of a request says about where to look: the rarer in the project, the more. */
export class Relevance {
  private readonly weights = new Map<string, number>();
  /** The files that have any of the words, best first. */
  readonly files: { path: string; score: number }[] = [];

  static async of(request: string, folder: string, listed: readonly string[], signal: AbortSignal): Promise<Relevance> {
    const terms = [
      ...new Set(
        wordsIn(request)
          .filter((word) => word.length >= 4)
          .map(stem),
      ),
    ].slice(0, MOST_TERMS);
    const hits = await searchText(folder, {
      patterns: terms,
      fixed: true,
      ignoreCase: true,
      limit: MOST_HITS,
      perFile: 40,
      signal,
    });
    const texts = new Map(
      listed
        .filter((path) => terms.some((term) => path.includes(term)))
        .slice(0, MOST_HITS)
        .map((path) => [path, ""]),
    );
    for (const { path, text } of hits) if (!GENERATED.test(path)) texts.set(path, `${texts.get(path) ?? ""}\n${text}`);
    return new Relevance(terms, texts, listed.length);
  }

  private constructor(terms: string[], texts: Map<string, string>, fileCount: number) {
    const found = [...texts].map(([path, text]) => wordsIn(`${path} ${text}`));
    for (const term of terms) {
      const count = found.filter((words) => words.some((word) => word.startsWith(term))).length;
      if (count > 0) this.weights.set(term, Math.log(1 + fileCount / count));
    }
    for (const [path, text] of texts) {
      const score =
        (this.score(path) + this.score(text)) * (TEST_FILE.test(path) || /\.(md|rst|txt)$/.test(path) ? 0.5 : 1);
      if (score > 0) this.files.push({ path, score });
    }
    this.files.sort((a, b) => b.score - a.score);
  }

  score(text: string): number {
    const words = [...new Set(wordsIn(text))];
    let sum = 0;
    for (const [term, weight] of this.weights) if (words.some((word) => word.startsWith(term))) sum += weight;
    return sum;
  }
}
