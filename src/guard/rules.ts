import { dirname, isAbsolute, resolve } from "node:path";
import picomatch from "picomatch";
import { RULE } from "../config/schema/guard.ts";
import { expandHome, realPath } from "./paths.ts";

export type Verdict = "allow" | "ask" | "deny";

interface Rule {
  verdict: Verdict;
  text: string;
  tool: string;
  pattern: string | undefined;
}

/** Tests a rule's pattern. A rule that restricts is `strict`, and is read widely. */
export type Matcher = (pattern: string, strict: boolean) => boolean;

/** Whether `text` fits a pattern in which `*` stands for anything. */
export function fits(pattern: string, text: string): boolean {
  const [first = "", ...rest] = pattern.split("*");
  const last = rest.pop();
  if (last === undefined) return text === first;
  let at = first.length;
  for (const piece of rest) {
    const found = text.indexOf(piece, at);
    if (found < 0) return false;
    at = found + piece.length;
  }
  return text.startsWith(first) && text.endsWith(last) && at <= text.length - last.length;
}

/** Text as it looks: an accent may be one character or two, and copied text has no-break spaces. */
const plain = (text: string) => text.normalize().replace(/\s+/g, " ");

export function commandMatcher(text: string, spellings: readonly string[]): Matcher {
  return (pattern, strict) => {
    const start = pattern.replace(/[\s:]\*$/, "");
    const open = strict || start !== pattern;
    const spelt = strict ? plain : (written: string) => written;
    return (strict ? [text, ...spellings] : [text])
      .map(spelt)
      .some((line) => fits(spelt(start), line) || (open && fits(`${spelt(start)} *`, line)));
  };
}

const slashed = (path: string) => (process.platform === "win32" ? path.replaceAll("\\", "/") : path);
export const literalGlob = (path: string) => slashed(path).replace(/[*?[\]{}()!+@|"]/g, "\\$&");

/** As in .gitignore, a pattern with no slash matches at any depth. `fixed` is where one with a slash starts. */
function pathPattern(written: string, strict: boolean, bases: readonly string[]) {
  const pattern = expandHome(written).replace(/(?<=.)\/$/, "");
  const { base, glob } = picomatch.scan(pattern, { unescape: true });
  const starts = isAbsolute(pattern) ? ["/"] : bases;
  const forms = [...new Set(strict ? [base, plain(base), plain(base).normalize("NFD")] : [base])];
  const fixed = pattern.includes("/")
    ? starts.flatMap((start) => forms.map((form) => resolve(start, form))).flatMap((path) => [path, realPath(path)])
    : [];
  const globs = pattern.includes("/")
    ? fixed.map((start) => [literalGlob(start), glob].filter(Boolean).join("/"))
    : starts.map((start) => `${strict ? "" : `${literalGlob(start)}/`}**/${pattern}`);
  const matches = picomatch([...new Set(strict ? globs.map(plain) : globs)], { dot: true, nocase: strict });
  return { fixed, isLiteral: !glob, matches: (path: string) => matches(slashed(strict ? plain(path) : path)) };
}

/** A folder's pattern covers all that it holds. */
export function pathMatcher(named: string, real: string, bases: readonly string[]): Matcher {
  return (written, strict) => {
    const { matches } = pathPattern(written, strict, bases);
    const covers = (path: string): boolean => matches(path) || (path !== dirname(path) && covers(dirname(path)));
    return covers(real) || (strict && covers(resolve(named)));
  };
}

/** The names by which rules speak of reading and of writing. */
export const PATH_TOOLS = { read: ["read", "search"], write: ["write", "edit"] };

export type Permissions = Readonly<Record<"deny" | "ask", readonly string[]>>;

/** The files that deny and ask rules keep from being read. */
export interface Withheld {
  isEmpty: boolean;
  matches(path: string): boolean;
  /** Those that a rule names in full, and the folders in which the other rules' paths start. */
  paths: string[];
  starts: string[];
}

export function withheldBy(permissions: Permissions | undefined, bases: readonly string[]): Withheld {
  const patterns = [...(permissions?.deny ?? []), ...(permissions?.ask ?? [])]
    .map(parseRule)
    .flatMap(({ tool, pattern }) => (pattern && names(tool, PATH_TOOLS.read) ? pathPattern(pattern, true, bases) : []));
  return {
    isEmpty: patterns.length === 0,
    matches: (path) => patterns.some(({ matches }) => matches(path)),
    paths: patterns.flatMap(({ fixed, isLiteral }) => (isLiteral ? fixed : [])),
    starts: patterns.flatMap(({ fixed, isLiteral }) => (isLiteral ? [] : fixed)),
  };
}

/** A pattern is a host such as `*.python.org`, or the start of a URL. */
export function urlMatcher(address: string): Matcher {
  return (pattern) => {
    if (!URL.canParse(address)) return false;
    const url = new URL(address);
    const [, scheme, host = "", path = ""] = /^(?:domain:)?(?:(\w+:)\/\/)?([^/]*)(.*)$/s.exec(pattern) ?? [];
    const hosts = [url.host, url.hostname.replace(/\.$/, "")];
    return (
      (!scheme || scheme === url.protocol) &&
      hosts.some((name) => fits(host.toLowerCase(), name)) &&
      fits(`${path}*`, url.pathname + url.search)
    );
  };
}

function parseRule(text: string): Omit<Rule, "verdict"> {
  const [, tool = "", pattern] = RULE.exec(text) ?? [];
  return { text, tool: tool.toLowerCase(), pattern: pattern?.trim() };
}

function names(tool: string, tools: readonly string[]): boolean {
  return tools.some((name) => fits(tool, name.toLowerCase()) || fits(`${tool}__*`, name.toLowerCase()));
}

export class Rules {
  private readonly rules: Rule[] = [];

  add(verdict: Verdict, texts: readonly string[]): void {
    for (const text of texts) this.rules.push({ verdict, ...parseRule(text) });
  }

  /** The strictest rule that names one of `tools` and whose pattern, if it has one, matches. */
  find(tools: readonly string[], matches: Matcher): Rule | undefined {
    const named = this.rules.filter(({ tool }) => names(tool, tools));
    const found = named.filter(({ pattern, verdict }) => !pattern || matches(pattern, verdict !== "allow"));
    return (
      found.find(({ verdict }) => verdict === "deny") ?? found.find(({ verdict }) => verdict === "ask") ?? found[0]
    );
  }
}
