// What a word of a command will be once the shell has expanded it, where that can be known beforehand.
import { existsSync, readdirSync } from "node:fs";
import { homedir } from "node:os";
import picomatch from "picomatch";
import type { Word, WordPart } from "unbash";
import { under } from "../paths.ts";

/** One argument. When it is not `known`, `text` is its source. */
export interface Arg {
  text: string;
  known: boolean;
}

export interface Scope {
  /** The folders that the shell may be in; empty when that is not known. */
  folders: readonly string[];
  /** The values that each variable may have. */
  variables: ReadonlyMap<string, readonly string[] | undefined>;
}

const MOST_ARGS = 10_000;
const MOST_LISTINGS = 2000;

const literal = (text: string) => text.replace(/[\\*?[\]]/g, "\\$&");
const plain = (pattern: string) => pattern.replace(/\\(.)/gs, "$1");
const isGlob = (pattern: string) => /[*?[]/.test(pattern.replace(/\\./gs, ""));

function variable(name: string, scope: Scope): readonly string[] | undefined {
  if (scope.variables.has(name)) return scope.variables.get(name);
  if (name === "PWD" && scope.folders.length > 0) return scope.folders;
  return name === "HOME" ? [homedir()] : undefined;
}

function substituted(part: WordPart, scope: Scope): readonly string[] | undefined {
  if (part.type !== "CommandExpansion") {
    const name = /^\$\{?(\w+)\}?$/.exec(part.text)?.[1];
    return name ? variable(name, scope) : undefined;
  }
  if (/^(\$\(|`)pwd[)`]$/.test(part.text)) return variable("PWD", scope);
  return /^\$\(mktemp( -d)?\)$/.test(part.text) ? ["/tmp/tmp.XXXXXXXXXX"] : undefined;
}

/** The glob patterns that some parts may stand for, with what is quoted escaped. */
function patternsOf(parts: readonly WordPart[], scope: Scope, quoted = false): string[] | undefined {
  let patterns = [""];
  for (const part of parts) {
    const choices = choicesOf(part, scope, quoted);
    if (!choices || patterns.length * choices.length > MOST_ARGS) return undefined;
    patterns = patterns.flatMap((start) => choices.map((choice) => start + choice));
  }
  return patterns;
}

function choicesOf(part: WordPart, scope: Scope, quoted: boolean): readonly string[] | undefined {
  switch (part.type) {
    case "Literal":
    case "SingleQuoted":
    case "AnsiCQuoted":
      return part.value.includes("\0") ? undefined : [literal(part.value)];
    case "DoubleQuoted":
      return patternsOf(part.parts, scope, true);
    case "Glob":
      return /["'$`\\]/.test(part.text) ? undefined : [part.text];
    case "BraceExpansion":
      return /^\{[\w.*/-]*(,[\w.*/-]*)+\}$/.test(part.text) ? part.text.slice(1, -1).split(",") : undefined;
    default: {
      const values = substituted(part, scope);
      // Unquoted, a value is split and matched against files again.
      return !quoted && values?.some((value) => /[\s*?[]/.test(value)) ? undefined : values?.map(literal);
    }
  }
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

/** A test for one name against a shell pattern. */
export function nameMatcher(pattern: string, options: { dot: boolean; nocase?: boolean }): (name: string) => boolean {
  // Many stars make a regular expression that takes for ever; to match too much is the safe mistake.
  if (!pattern || pattern.length > 255 || pattern.split(/\*+/).length > 5) return () => true;
  const escaped = pattern.replace(/\\.|[(){}|+"]/gs, (sign) => (sign.length > 1 ? sign : `\\${sign}`));
  return picomatch(escaped, { ...options, posix: true, nobrace: true, noextglob: true, nonegate: true });
}

function matching(pattern: string, folder: string): string[] | undefined {
  let paths = [""];
  for (const [at, segment] of pattern.split("/").entries()) {
    const starts = at === 0 ? paths : paths.map((path) => `${path}/`);
    if (!isGlob(segment)) {
      paths = starts.map((start) => start + plain(segment));
      continue;
    }
    if (starts.length > MOST_LISTINGS) return undefined;
    const matches = nameMatcher(segment, { dot: false });
    paths = starts.flatMap((start) =>
      namesIn(under(folder, start)).flatMap((name) => (matches(name) ? start + name : [])),
    );
  }
  return paths.length > MOST_ARGS ? undefined : paths.filter((path) => existsSync(under(folder, path)));
}

function expandPattern(pattern: string, scope: Scope): string[] | undefined {
  if (!isGlob(pattern)) return [plain(pattern)];
  const found = scope.folders.map((folder) => matching(pattern, folder));
  if (found.length === 0 || found.includes(undefined)) return undefined;
  const names = found.flatMap((paths) => paths ?? []);
  return names.length > 0 ? names : [plain(pattern)];
}

export function expand(word: Word, scope: Scope): Arg[] {
  const unknown = [{ text: word.text, known: false }];
  let patterns = word.parts ? patternsOf(word.parts, scope) : [literal(word.value)];
  if (word.text.startsWith("~")) {
    const [home] = variable("HOME", scope) ?? [];
    if (!home || !/^~($|\/)/.test(word.text)) return unknown;
    patterns = patterns?.map((pattern) => literal(home) + pattern.slice(1));
  }
  const values = patterns?.map((pattern) => expandPattern(pattern, scope));
  if (!values || values.includes(undefined)) return unknown;
  return values.flatMap((texts = []) => texts.map((text) => ({ text, known: true })));
}
