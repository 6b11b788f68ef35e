import type { ProjectFiles } from "../files.ts";
import { searchText } from "../search.ts";
import { flatten, outline } from "./outline.ts";
import { grammarOf } from "./parser.ts";

const MOST_FILES = 200;

/** The lines of code that have `name` as a word. */
export async function usesOf(files: ProjectFiles, name: string) {
  const query = { patterns: [name], fixed: true, word: true, limit: MOST_FILES * 20, perFile: 20 };
  return (await searchText(files.folder, query)).filter(({ path }) => grammarOf(path));
}

export async function defines(path: string, text: string, name: string): Promise<boolean> {
  return flatten((await outline(path, text))?.items ?? []).some(
    (item) => item.name === name && !item.key.includes("exports."),
  );
}

/** The files that define `name`. */
export async function definers(files: ProjectFiles, name: string): Promise<string[]> {
  const found: string[] = [];
  for (const path of new Set((await usesOf(files, name)).map((hit) => hit.path))) {
    if (await defines(path, files.text(files.resolve(path)) ?? "", name)) found.push(path);
  }
  return found;
}
