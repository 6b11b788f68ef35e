import { extname } from "node:path";
import { estimateTokens } from "../../base/text.ts";
import { maskSecrets } from "../../guard/secrets.ts";
import type { Guard } from "../../guard/types.ts";
import type { ProjectFiles } from "../../workspace/files.ts";
import { linesOf, page } from "../../workspace/read.ts";
import { excerpt } from "../../workspace/source/excerpt.ts";
import { flatten, type Item, outline } from "../../workspace/source/outline.ts";
import { grammarOf } from "../../workspace/source/parser.ts";
import { mentions, namesIn } from "../../workspace/source/words.ts";
import { identifiersIn, Relevance, TEST_FILE } from "./locate.ts";
import { type Named, namedFiles } from "./named.ts";
import { calledBy, codeNaming, type Place, placesIn, placesNamedBy, type Reader, settingsFor } from "./trace.ts";

const MOST_FOUND = 4;
const MOST_SUSPECTS = 3;
/** A file or a part that scores less than this share of the best is left out. */
const GOOD_SHARE = 0.6;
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
  /** The definitions that the request names, or that a failure points to. */
  focus: Item[];
  isHandedOver?: boolean;
}

export interface Looking {
  files: ProjectFiles;
  guard: Guard;
  listed: readonly string[];
  /** Tokens for all attachments together. */
  budget: number;
  /** A longer file is cut down to the definitions concerned, where those can be told. */
  wholeUpTo: number;
  /** Leaves the imports out of a part. */
  isLean: boolean;
  hasShown(lines: readonly string[]): boolean;
  signal: AbortSignal;
}

export function languageOf(path: string): string {
  return LANGUAGES[extname(path)] ?? extname(path).slice(1);
}

/** A fence longer than any in the text. */
export function fenceFor(text: string): string {
  return "`".repeat(Math.max(3, ...(text.match(/^\s*`{3,}/gm) ?? []).map((run) => run.trim().length + 1)));
}

export function codeBlock(code: string, language: string): string {
  const fence = fenceFor(code);
  return `${fence}${language}\n${code.trimEnd()}\n${fence}`;
}

/** A file the way that the text dialect writes one. */
export function fenced({ path, text, isWhole }: Attachment): string {
  return `${path}${isWhole ? "" : " (part)"}\n${codeBlock(maskSecrets(text), languageOf(path))}`;
}

/** The few that score nearly as well as the best. */
function best<T>(all: readonly T[], score: (each: T) => number): T[] {
  const scored = all.map((each) => ({ each, score: score(each) })).sort((a, b) => b.score - a.score);
  const good = scored.filter((one) => one.score > 0 && one.score >= (scored[0]?.score ?? 0) * GOOD_SHARE);
  return good.slice(0, MOST_FOUND).map(({ each }) => each);
}

/** Picks the items of a file that are these places. */
const among = (places: readonly Place[]) => (items: Item[]) =>
  flatten(items).filter(({ start, members }) => !members && places.some(({ item }) => item.start === start));

/** Does the looking for the model: the files that a request names, or else those that a search for its words finds. */
export class Attacher {
  readonly found: Attachment[] = [];
  readonly named: Named;
  readonly request: string;
  private readonly looking: Looking;
  /** All that has been attached, what was narrowed away included. */
  private readonly seen: string[] = [];
  private left: number;
  private relevance: Promise<Relevance> | undefined;

  constructor(request: string, looking: Looking) {
    this.request = request;
    this.looking = looking;
    this.left = looking.budget;
    this.named = namedFiles(request, looking.files, looking.listed);
  }

  get listed(): readonly string[] {
    return this.looking.listed;
  }

  /** Whether there is no file to show, and none to make. */
  get isLost(): boolean {
    return this.found.length + this.named.missing.length === 0;
  }

  private get reader(): Reader {
    const { files, listed, signal } = this.looking;
    return { folder: files.folder, listed, signal, textOf: (path) => this.textOf(path) };
  }

  async addNamed(wanted = (_path: string) => true): Promise<void> {
    const existing = this.named.existing.filter(wanted);
    for (const [index, path] of existing.entries())
      await this.add(path, this.left / Math.min(2, existing.length - index));
  }

  /** The files that define what the request names, if the named files do not. */
  async addDefining(): Promise<void> {
    const known = new Set(this.found.flatMap(({ focus }) => focus.map(({ name }) => name)));
    const stems = [...this.named.existing, ...this.named.missing].join(" ");
    const patterns = identifiersIn(this.request).filter((name) => !known.has(name) && !stems.includes(name));
    const limit = this.found.length + MOST_FOUND;
    for (const path of await codeNaming(patterns, this.reader)) {
      if (this.found.length < limit)
        await this.add(path, this.left, (items) => {
          const focus = this.focusOf(items);
          return focus.some(({ name }) => patterns.includes(name)) ? focus : undefined;
        });
    }
  }

  /** The files that have the request's rarest words, and in each the parts that have most of them. */
  async addLikely(): Promise<void> {
    const relevance = await this.ranking();
    for (const { path } of best(relevance.files, ({ score }) => score)) {
      const places = (await placesIn(path, this.reader)).filter(({ item }) => item.name);
      const likely = among(best(places, ({ code }) => relevance.score(code)));
      await this.add(path, this.left / 2, (items) =>
        this.focusOf(items).length > 0 ? this.focusOf(items) : likely(items),
      );
    }
  }

  /** The code that a failure points at, or names, or else what the failing test calls. False when it leads nowhere. */
  async addBlamed(output: string): Promise<boolean> {
    const { reader } = this;
    const pointed = await placesNamedBy(output, reader);
    const test = pointed
      .flatMap(({ path, item, code }) => (TEST_FILE.test(path) && item.kind !== "import" ? code : []))
      .join("\n");
    const names = new Set(namesIn(`${output} ${test}`));
    const shown = await Promise.all(
      this.found.filter(({ path }) => !TEST_FILE.test(path)).map(({ path }) => placesIn(path, reader)),
    );
    const named = shown.flat().filter(({ item }) => item.kind === "definition" && names.has(item.name));
    const blamed = [...pointed.filter(({ path }) => !TEST_FILE.test(path)), ...named];
    if (blamed.length > 0 || shown.length > 0 || !test) return this.addPlaces(blamed);
    return this.addPlaces((await calledBy(test, reader)).slice(0, MOST_SUSPECTS));
  }

  /** Narrows the attachments to one function that they hold or call, if `name` is one. */
  async narrowTo(name: string): Promise<void> {
    const isNear = this.seen.some((text) => mentions(text, name));
    const places = isNear ? await calledBy(`${name}(`, this.reader) : [];
    if (places.length !== 1) return;
    this.found.length = 0;
    await this.addPlaces(places);
  }

  /** Where the settings that the attached code reads are given their values. */
  async settings(): Promise<string> {
    const code = this.found.filter(({ path }) => grammarOf(path)).map(({ text }) => text);
    return maskSecrets(await settingsFor(code.join("\n"), this.reader));
  }

  private async addPlaces(places: readonly Place[]): Promise<boolean> {
    for (const path of [...new Set(places.map((place) => place.path))].slice(0, MOST_FOUND + 1)) {
      const at = this.found.findIndex((other) => other.path === path);
      if (at >= 0) this.found.splice(at, 1);
      await this.add(
        path,
        Math.max(this.left, this.looking.budget / 4),
        among(places.filter((place) => place.path === path)),
      );
    }
    return places.length > 0;
  }

  private ranking(): Promise<Relevance> {
    const { files, listed, signal } = this.looking;
    this.relevance ??= Relevance.of(this.request, files.folder, listed, signal);
    return this.relevance;
  }

  /** Undefined for a file that the model may not see unasked, or that is not text. */
  async textOf(path: string): Promise<string | undefined> {
    const { files, guard } = this.looking;
    const { verdict } = await guard.judge("read", [{ kind: "read", path: files.resolve(path) }]);
    try {
      return verdict === "allow" ? files.text(files.resolve(path)) : undefined;
    } catch {
      return undefined;
    }
  }

  async add(
    path: string,
    budget = this.left,
    choose = (items: Item[]): Item[] | undefined => this.focusOf(items),
  ): Promise<void> {
    const whole = this.found.some((other) => other.path === path) ? undefined : await this.textOf(path);
    if (whole === undefined) return;
    const lines = linesOf(whole);
    const items = (await outline(path, whole))?.items ?? [];
    const focus = choose(items);
    if (!focus) return;
    const size = estimateTokens(whole);
    const isWhole = size <= (focus.length > 0 ? Math.min(budget, this.looking.wholeUpTo) : budget);
    const part = isWhole ? whole : await this.cut(lines, items, focus, budget);
    if (!part && !isWhole) return;
    const isKnown = whole.trim() !== "" && this.looking.hasShown(linesOf(part));
    this.left -= isKnown ? 0 : estimateTokens(part);
    this.seen.push(part);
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
    if (focus.length > 0)
      return fitting(
        excerpt(
          lines,
          items.filter(({ kind }) => !this.looking.isLean || kind !== "import"),
          focus,
        ),
      );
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
    const textOf = ({ lead, start, end }: Item) =>
      items.length > 0 ? lines.slice(lead, end).join("\n") : (lines[start] ?? "");
    const leaves = flatten(parts).filter(({ members }) => !members);
    const chosen = best(leaves, (item) => relevance.score(item.name) + relevance.score(textOf(item)));
    return chosen.length > 0 ? fitting(excerpt(lines, parts, chosen)) : page(lines, 1, Math.min(budget, 150)).text;
  }
}
