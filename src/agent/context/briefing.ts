import { realpathSync } from "node:fs";
import { join, relative } from "node:path";
import { isInside, readAuthored } from "../../base/files.ts";
import { estimateTokens } from "../../base/text.ts";
import { repositoryRoot } from "../../config/paths.ts";
import { isSecretPath } from "../../guard/secrets.ts";
import { statOf } from "../../workspace/files.ts";
import { linesOf, page } from "../../workspace/read.ts";

const INSTRUCTION_FILES = ["SATYRN.md", "AGENTS.md", "CLAUDE.md"];

/** The instruction file of one folder, if it has any. */
export function instructionFile(folder: string): string | undefined {
  return INSTRUCTION_FILES.map((name) => join(folder, name)).find((path) => statOf(path)?.isFile());
}

/** The instructions at the repository's root and in the working folder, within `budget` tokens together. */
export function instructions(folder: string, budget: number): string {
  const root = repositoryRoot(folder);
  const paths = [...new Set([root, folder])].flatMap((place) => instructionFile(place) ?? []);
  // A link could hand the model a file from elsewhere.
  const own = paths.filter((path) => isInside(root, realpathSync(path)) && !isSecretPath(realpathSync(path)));
  const texts = own.map((path) => readAuthored(path).trim());
  const sizes = texts.map(estimateTokens);
  const sections = own.map((path, index) => {
    const others = sizes.reduce((sum, size) => sum + size, 0) - (sizes[index] ?? 0);
    const lines = linesOf(texts[index] ?? "");
    const { text, last } = page(lines, 1, Math.max(budget / own.length, budget - others));
    const name = relative(folder, path);
    const cut = last < lines.length ? `\n[Cut: lines ${last + 1} to ${lines.length} of ${name} are left out.]` : "";
    return texts[index] ? `Instructions from ${name}:\n${text}${cut}` : "";
  });
  return sections.filter(Boolean).join("\n\n");
}

/** The files down to `depth`, each folder named once. A deeper folder shows how many files it holds. */
function listing(paths: readonly string[], depth: number): string[] {
  const folders = new Map<string, Map<string, number>>();
  for (const path of paths) {
    const parts = path.split("/");
    const at = Math.min(depth, parts.length - 1);
    const folder = parts.slice(0, at).join("/");
    const name = at < parts.length - 1 ? `${parts[at]}/` : (parts[at] ?? "");
    const names = folders.get(folder) ?? new Map<string, number>();
    folders.set(folder, names.set(name, (names.get(name) ?? 0) + 1));
  }
  return [...folders].flatMap(([folder, names]) => [
    ...(folder ? [`\n${folder}/:`] : []),
    ...[...names].map(([name, count]) => (name.endsWith("/") ? `${name}(${count})` : name)),
  ]);
}

/** The deepest list of the project's files that fits `budget` tokens. Empty when there are none. */
export function fileList(paths: readonly string[], budget: number): string {
  const visible = paths.filter((path) => !/(^|\/)(\.|__init__\.py$)/.test(path));
  const fits = (names: string[]) => names.length <= budget && estimateTokens(names.join(" ")) <= budget;
  let names = listing(visible, 0);
  for (let depth = 1; depth <= 3 && visible.length <= budget * 50; depth++) {
    const deeper = listing(visible, depth);
    if (!fits(deeper)) break;
    names = deeper;
  }
  const all = names.length;
  names = names
    .toSorted((a, b) => (fits(names) ? 0 : Number(b.endsWith(")")) - Number(a.endsWith(")"))))
    .slice(0, budget);
  while (!fits(names)) names.pop();
  if (names.length < all) names.push(`and ${all - names.length} more`);
  return all > 0 ? `Files: ${names.join(" ").replaceAll(" \n", "\n")}` : "";
}
