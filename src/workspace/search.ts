import { basename, relative, resolve, sep } from "node:path";
import { SatyrnError } from "../base/errors.ts";
import { isInside } from "../base/files.ts";
import { streamRecords } from "../base/records.ts";
import { nearest } from "../base/text.ts";
import { runtimePath } from "../config/paths.ts";
import { isSecretPath, secretPlaces } from "../guard/secrets.ts";

export interface Scope {
  /** A file or folder to keep to. */
  path?: string;
  glob?: string;
  signal?: AbortSignal;
}

export interface Query extends Scope {
  patterns: readonly string[];
  fixed?: boolean;
  word?: boolean;
  ignoreCase?: boolean;
  limit: number;
  perFile?: number;
}

export interface Hit {
  path: string;
  line: number;
  text: string;
}

/** Generated files, which match everything and explain nothing. */
export const GENERATED = /(^|\/)(package-lock\.json|pnpm-lock\.yaml|go\.sum)$|\.(lock|min\.\w+|map|svg|snap)$/;

const MAX_LISTED = 300_000;
/** Ripgrep finds things in no fixed order. Gathering more than is wanted, and sorting, gives the same answer each time. */
const MIN_GATHERED = 2000;
const NEVER = [".git", ".hg", ".svn", "node_modules", "__pycache__", ".venv"];

const wayTo = (folder: string, path: string) => relative(folder, resolve(folder, path)).replaceAll(sep, "/");

async function ripgrep(folder: string, args: string[], scope: Scope, take: (record: string) => boolean): Promise<void> {
  const { rgPath } = await import("@vscode/ripgrep");
  const common = ["--no-config", "--hidden", "--no-require-git", "--no-messages", "--null", "--path-separator=/"];
  const target = wayTo(folder, scope.path ?? ".") || ".";
  const { exitCode, stderr } = await streamRecords(
    rgPath,
    [...common, ...NEVER.map((name) => `--glob=!${name}`), ...args, "--", target === "-" ? "./-" : target],
    { cwd: folder, separator: args.includes("--files") ? "\0" : "\n", signal: scope.signal },
    (record) => take(record.startsWith("./") ? record.slice(2) : record),
  );
  if (exitCode === 2 && /regex|not allowed/.test(stderr)) {
    throw new PatternError(
      `The pattern is not valid: ${/^(?:error|rg): (?!regex parse)(.*)/m.exec(stderr)?.[1] ?? stderr}`,
    );
  }
}

export class PatternError extends SatyrnError {}

/** Globs are not left to ripgrep, where they would override the ignore files. */
async function globFilter(folder: string, { glob, path = "." }: Scope): Promise<(file: string) => boolean> {
  if (!glob) return () => true;
  const { default: picomatch } = await import("picomatch");
  const matches = picomatch(glob, { dot: true, basename: !glob.includes("/") });
  const base = `${wayTo(folder, path)}/`;
  return (file) =>
    matches(file) || (!glob.startsWith("!") && file.startsWith(base) && matches(file.slice(base.length)));
}

/** Secret files, and satyrn's own unless the search is among them: its checkpoints hold copies of secrets. */
function secretFilter(folder: string, { path = "." }: Scope): (file: string) => boolean {
  const root = resolve(folder, path);
  const own = isInside(runtimePath(), root) ? undefined : `${wayTo(folder, runtimePath())}/`;
  // Making every path absolute takes longer than listing them, and matters only near a place such as ~/.config.
  const near = !isInside(folder, root) || isSecretPath(root) || secretPlaces().some((place) => isInside(root, place));
  if (!near) return (file) => isSecretPath(file) || (own !== undefined && file.startsWith(own));
  return (file) =>
    isSecretPath(resolve(folder, file)) || (own !== undefined && isInside(runtimePath(), resolve(folder, file)));
}

/** The files that are neither ignored nor secret, relative to `folder`: the shallowest first, then by name. */
export async function listFiles(folder: string, options: Scope & { limit?: number } = {}): Promise<string[]> {
  const wanted = await globFilter(folder, options);
  const byDepth: string[][] = [];
  let count = 0;
  await ripgrep(folder, ["--files"], options, (path) => {
    const depth = path.split("/").length;
    byDepth[depth] ??= [];
    if (wanted(path)) byDepth[depth].push(path);
    return ++count < MAX_LISTED;
  });
  const isSecret = secretFilter(folder, options);
  const files: string[] = [];
  for (const path of byDepth.flatMap((level) => level.sort())) {
    if (files.length === options.limit) break;
    if (!isSecret(path)) files.push(path);
  }
  return files;
}

/** The lines that match any of the patterns, in files that are neither ignored nor secret, by path and line. */
export async function searchText(folder: string, query: Query): Promise<Hit[]> {
  // No text holds a NUL, and no argument can.
  const patterns = query.patterns.filter((pattern) => !pattern.includes("\0"));
  if (patterns.length === 0) return [];
  const args = [
    "--line-number",
    "--with-filename",
    "--no-heading",
    "--crlf",
    "--max-columns=300",
    "--max-columns-preview",
  ];
  args.push(query.fixed ? "--fixed-strings" : "--engine=auto", `--max-count=${query.perFile ?? query.limit}`);
  if (query.word) args.push("--word-regexp");
  if (query.ignoreCase) args.push("--ignore-case");
  const wanted = await globFilter(folder, query);
  const isSecret = secretFilter(folder, query);
  const hits: Hit[] = [];
  await ripgrep(folder, [...args, ...patterns.map((pattern) => `--regexp=${pattern}`)], query, (record) => {
    const [, path, line, text = ""] = /^([^\0]+)\0(\d+):(.*?)\r?$/s.exec(record) ?? [];
    if (path && wanted(path) && !isSecret(path)) hits.push({ path, line: Number(line), text });
    return hits.length < Math.max(query.limit, MIN_GATHERED);
  });
  return hits.sort((a, b) => (a.path === b.path ? a.line - b.line : a.path < b.path ? -1 : 1)).slice(0, query.limit);
}

/** The project's file that a missing `path` most likely means: its name in another folder, or a name like it. */
export async function nearestFile(folder: string, path: string, signal?: AbortSignal): Promise<string | undefined> {
  const files = await listFiles(folder, { signal });
  const stem = (file: string) => basename(file).replace(/(?<=.)\.\w+$/, "");
  const name = nearest(basename(path), new Set(files.map((file) => basename(file))));
  const alike = files.filter((file) => (name ? basename(file) === name : stem(file) === stem(path)));
  return (
    alike.find((file) => path.endsWith(`/${file}`) || file.endsWith(`/${path}`)) ?? nearest(path, alike) ?? alike[0]
  );
}
