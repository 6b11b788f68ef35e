import { resolve } from "node:path";
import type { Tool } from "../agent/tool.ts";
import { isSecretPath } from "../guard/secrets.ts";
import type { Guard } from "../guard/types.ts";
import { type ProjectFiles, statOf } from "../workspace/files.ts";
import { page } from "../workspace/read.ts";
import { type Hit, listFiles, PatternError, type Scope, searchText } from "../workspace/search.ts";
import { explained, missingFile, specOf } from "./file-action.ts";
import { mayQuote } from "./quoting.ts";

const MAX_HITS = 200;
const MAX_COLUMNS = 200;
const FOOTER = 30;
const LOOKS_LIKE_GLOB = /^[\w./-]*\*[\w.*/{},-]*$/;

type MayShow = (path: string) => Promise<boolean>;

/** Names each folder once, since a path costs more tokens than a name. */
function byFolder(paths: readonly string[]): string[] {
  const folders = new Map<string, string[]>();
  for (const path of paths) {
    const cut = path.lastIndexOf("/") + 1;
    const names = folders.get(path.slice(0, cut)) ?? [];
    names.push(path.slice(cut));
    folders.set(path.slice(0, cut), names);
  }
  return [...folders].flatMap(([folder, names]) =>
    folder && names.length > 2 ? [folder, ...names.map((name) => `  ${name}`)] : names.map((name) => folder + name),
  );
}

function listing(paths: readonly string[], budget: number): string {
  const lines = byFolder(paths.slice(0, budget));
  const { text, last } = page(lines, 1, budget - FOOTER);
  const whole = last === lines.length && paths.length <= budget;
  return whole ? text : `${text}\n[${paths.length} files in all. Narrow with path or glob.]`;
}

function matches(hits: readonly Hit[], budget: number): string {
  const lines = hits.map(({ path, line, text }, at) => {
    const heading = hits[at - 1]?.path === path ? "" : `${path}\n`;
    return `${heading}${line}: ${text.trim().slice(0, MAX_COLUMNS)}`;
  });
  const { text, last } = page(lines, 1, budget - FOOTER);
  if (last === hits.length && last < MAX_HITS) return text;
  return `${text}\n[${last} of ${hits.length}${hits.length === MAX_HITS ? "+" : ""} matches. Narrow with path or glob.]`;
}

/** Tries what a model may have meant, since "no matches" costs it a turn: a regex, plain text, any case, a name. */
async function find(folder: string, pattern: string, scope: Scope, budget: number, mayShow: MayShow): Promise<string> {
  async function attempt(options: object): Promise<Hit[]> {
    const hits = await searchText(folder, { ...scope, patterns: [pattern], limit: MAX_HITS, ...options }).catch(
      (error) => {
        if (error instanceof PatternError) return [];
        throw error;
      },
    );
    const shown = new Set<string>();
    for (const path of new Set(hits.map(({ path }) => path))) if (await mayShow(resolve(folder, path))) shown.add(path);
    return hits.filter(({ path }) => shown.has(path));
  }
  const hits = await attempt({});
  if (hits.length > 0) return matches(hits, budget);
  const loose = await attempt({ fixed: true, ignoreCase: true });
  if (loose.length > 0) return matches(loose, budget);
  const isGlob = LOOKS_LIKE_GLOB.test(pattern);
  const paths = await listFiles(folder, isGlob ? { ...scope, glob: pattern } : scope);
  const named = isGlob ? paths : paths.filter((path) => path.toLowerCase().includes(pattern.toLowerCase()));
  return named.length > 0 ? `No text matches. Files so named:\n${listing(named, budget - 10)}` : "No matches.";
}

export function searchTool(files: ProjectFiles, guard: Guard): Tool {
  return {
    spec: specOf("search", { pattern: "string", path: "string", glob: "string" }, []),
    listed: true,
    prepare(args) {
      const [pattern = "", typed = "", glob = ""] = [args.pattern, args.path, args.glob].map((arg) =>
        String(arg ?? ""),
      );
      // A glob given as the path is split at its first wildcard, so that the guard sees the folder.
      const [, base = typed, wild] = /^((?:[^*]*\/)?)([^/*]*\*.*)$/.exec(typed) ?? [];
      const path = files.resolve(base);
      const name = files.relative(path);
      return {
        effects: [{ kind: "read", path }],
        summary: [pattern, typed, glob].filter(Boolean).join(" ") || name,
        run: ({ budget, signal, ruling }) =>
          explained(name, async () => {
            const stats = statOf(path);
            if (!stats) throw await missingFile(files, path);
            if (!stats.isFile() && !stats.isDirectory())
              return { content: `${name} is not a regular file.`, failed: true };
            if (isSecretPath(path)) return { content: "Secret files are not searched.", failed: true };
            const scope = { path, glob: glob || wild, signal };
            const mayShow = (file: string) => mayQuote(guard, "search", file, ruling.verdict);
            if (pattern !== "") return { content: await find(files.folder, pattern, scope, budget, mayShow) };
            const paths = await listFiles(files.folder, scope);
            return { content: paths.length > 0 ? listing(paths, budget) : "No files." };
          }),
      };
    },
  };
}
