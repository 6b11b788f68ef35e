import { extname } from "node:path";
import { estimateTokens } from "../../base/text.ts";
import { maskSecrets } from "../../guard/secrets.ts";
import type { Guard } from "../../guard/types.ts";
import type { ProjectFiles } from "../../workspace/files.ts";
import { linesOf, page } from "../../workspace/read.ts";
import { searchText } from "../../workspace/search.ts";
import { excerpt } from "../../workspace/source/excerpt.ts";
import { flatten, type Item, outline } from "../../workspace/source/outline.ts";
import { grammarOf } from "../../workspace/source/parser.ts";
import { namesIn } from "../../workspace/source/words.ts";
import { identifiersIn, Relevance, TEST_FILE } from "./locate.ts";
import { type Named, namedFiles } from "./named.ts";

const MOST_FOUND = 4;
const LANGUAGES: Record<string, string> = {
  ".py": "python",
  ".js": "javascript",
  ".mjs": "javascript",
  ".ts": "typescript",
  ".md": "markdown",
  ".txt": "",
};

export interface Attachment {
  path: string;
  /** The file or the parts of it concerned. Empty when the model has it already. */
  text: string;
  isWhole: boolean;
  /** The definitions that the request names. */
  focus: Item[];
}

export interface Looking {
  files: ProjectFiles;
  guard: Guard;
  listed: readonly string[];
  /** Tokens for all attachments together. */
  budget: number;
  /** A longer file is cut down to the definitions concerned, where those can be told. */
  wholeUpTo: number;
  hasShown(lines: readonly string[]): boolean;
  signal: AbortSignal;
}

export function languageOf(path: string): string {
  return LANGUAGES[extname(path)] ?? extname(path).slice(1);
}

/** A file the way that the text dialect writes one. */
export function fenced({ path, text, isWhole }: Attachment): string {
  const fence = "`".repeat(Math.max(3, ...(text.match(/^\s*`{3,}/gm) ?? []).map((run) => run.trim().length + 1)));
  return `${path}${isWhole ? "" : " (part)"}\n${fence}${languageOf(path)}\n${maskSecrets(text.trimEnd())}\n${fence}`;
}

/** Does the looking for the model: the files that a request names, or else those that a search for its words finds. */
export class Attacher {
  readonly found: Attachment[] = [];
  readonly named: Named;
  private readonly request: string;
  private readonly looking: Looking;
  private left: number;
  private relevance: Promise<Relevance> | undefined;

  constructor(request: string, looking: Looking) {
    this.request = request;
    this.looking = looking;
    this.left = looking.budget;
    this.named = namedFiles(request, looking.files, looking.listed);
  }

  async addNamed(): Promise<void> {
    const { existing } = this.named;
    for (const [index, path] of existing.entries())
      await this.add(path, this.left / Math.min(2, existing.length - index));
  }

  /** The files that define what the request names, if the named files do not. */
  async addDefining(): Promise<void> {
    const { files, signal } = this.looking;
    const known = new Set(this.found.flatMap(({ focus }) => focus.map(({ name }) => name)));
    const stems = [...this.named.existing, ...this.named.missing].join(" ");
    const patterns = identifiersIn(this.request).filter((name) => !known.has(name) && !stems.includes(name));
    const hits = await searchText(files.folder, { patterns, fixed: true, word: true, limit: 200, perFile: 1, signal });
    const paths = hits.map(({ path }) => path).filter((path) => grammarOf(path) && !TEST_FILE.test(path));
    const limit = this.found.length + MOST_FOUND;
    for (const path of paths.slice(0, 30)) {
      if (this.found.length < limit)
        await this.add(path, this.left, (focus) => focus.some(({ name }) => patterns.includes(name)));
    }
  }

  /** The files that have the request's rarest words, down to `share` of the best one's score. */
  async addLikely(share: number): Promise<void> {
    const { files } = await this.ranking();
    const good = files.filter(({ score }) => score >= (files[0]?.score ?? 0) * share);
    for (const { path } of good.slice(0, MOST_FOUND)) await this.add(path, this.left / 2);
  }

  private ranking(): Promise<Relevance> {
    const { files, listed, signal } = this.looking;
    this.relevance ??= Relevance.of(this.request, files.folder, listed, signal);
    return this.relevance;
  }

  /** Undefined for a file that the model may not see unasked, or that is not text. */
  private async textOf(path: string): Promise<string | undefined> {
    const { files, guard } = this.looking;
    const { verdict } = await guard.judge("read", [{ kind: "read", path: files.resolve(path) }]);
    try {
      return verdict === "allow" ? files.text(files.resolve(path)) : undefined;
    } catch {
      return undefined;
    }
  }

  async add(path: string, budget = this.left, wanted = (_focus: Item[]) => true): Promise<void> {
    const whole = this.found.some((other) => other.path === path) ? undefined : await this.textOf(path);
    if (whole === undefined) return;
    const lines = linesOf(whole);
    const items = (await outline(path, whole))?.items ?? [];
    const focus = this.focusOf(items);
    if (!wanted(focus)) return;
    const size = estimateTokens(whole);
    const isWhole = size <= (focus.length > 0 ? Math.min(budget, this.looking.wholeUpTo) : budget);
    const part = isWhole ? whole : await this.cut(lines, items, focus, budget);
    if (!part && !isWhole) return;
    const isKnown = whole.trim() !== "" && this.looking.hasShown(linesOf(part));
    this.left -= isKnown ? 0 : estimateTokens(part);
    this.found.push({ path, text: isKnown ? "" : part || "\n", isWhole, focus });
  }

  /** A class counts only when none of its members is named. */
  private focusOf(items: Item[]): Item[] {
    const paths = [...this.named.existing, ...this.named.missing].map((path) => path.replace(/^.*\//, ""));
    const names = new Set(namesIn(paths.reduce((text, path) => text.replaceAll(path, " "), this.request)));
    const named = flatten(items).filter(
      ({ name, kind }) => names.has(name) && (kind === "definition" || name.length > 3),
    );
    return named.filter(({ members }) => !members?.some((member) => named.includes(member)));
  }

  private async cut(lines: string[], items: Item[], focus: Item[], budget: number): Promise<string> {
    const fitting = (text: string) => page(linesOf(text), 1, budget).text;
    if (budget < 30) return "";
    if (focus.length > 0) return fitting(excerpt(lines, items, focus));
    const relevance = await this.ranking();
    const single = (start: number): Item => ({
      kind: "statement",
      name: "",
      key: "",
      lead: Math.max(0, start - 2),
      start,
      end: Math.min(lines.length, start + 3),
      body: start,
      code: start,
    });
    const parts = items.length > 0 ? items : lines.slice(0, 20_000).map((_, start) => single(start));
    const scored = flatten(parts)
      .filter(({ members }) => !members)
      .map((item) => ({
        item,
        score:
          relevance.score(item.name) +
          relevance.score(
            lines
              .slice(items.length > 0 ? item.lead : item.start, items.length > 0 ? item.end : item.start + 1)
              .join("\n"),
          ),
      }))
      .sort((a, b) => b.score - a.score);
    const best = scored.filter(({ score }) => score > 0 && score >= (scored[0]?.score ?? 0) * 0.6).slice(0, MOST_FOUND);
    return best.length > 0
      ? fitting(
          excerpt(
            lines,
            parts,
            best.map(({ item }) => item),
          ),
        )
      : page(lines, 1, Math.min(budget, 150)).text;
  }
}
