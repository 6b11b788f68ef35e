import { SatyrnError } from "../../base/errors.ts";
import type { ProjectFiles } from "../files.ts";
import { searchText } from "../search.ts";
import { flatten, outline } from "./outline.ts";
import { grammarOf } from "./parser.ts";

const MOST_FILES = 4000;

/** The first lines in each file of code that have `name` as a word. Too many are refused, or a renaming would be partial. */
export async function usesOf(files: ProjectFiles, name: string, perFile = 1) {
  const limit = MOST_FILES * perFile;
  const hits = await searchText(files.folder, { patterns: [name], fixed: true, word: true, limit, perFile });
  if (hits.length === limit)
    throw new SatyrnError(`${name} is in more than ${MOST_FILES} files.`, "Use your editor's refactoring for it.");
  return hits.filter(({ path }) => grammarOf(path));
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
