import { SatyrnError } from "../../base/errors.ts";
import { linesOf } from "../read.ts";
import { libraryNames } from "./library.ts";
import { changeList, listedNames } from "./name-lists.ts";
import { flatten, outline } from "./outline.ts";
import { type Node, withTree } from "./parser.ts";
import { applySplices, removal, type Splice } from "./splice.ts";
import { mentions } from "./words.ts";

/** Where `name` stands as a whole word. */
function placesOf(text: string, name: string): number[] {
  const word = new RegExp(`(?<![\\p{L}\\d_$])${name.replaceAll("$", "\\$")}(?![\\p{L}\\d_$])`, "gu");
  return [...text.matchAll(word)].map(({ index }) => index);
}

/** Code and Python's `__all__` refer to a name. Other strings are data, and a module's path is a file's name. */
function isReference(node: Node, name: string): boolean {
  if (/comment/.test(node.type)) return /[_A-Z]/.test(name.slice(1));
  if (/string/.test(node.type)) return /^__all__\b/.test(node.parent?.parent?.parent?.text ?? "");
  const statement = node.parent?.parent;
  const isModule =
    statement?.type === "import_statement" || statement?.childForFieldName("module_name")?.id === node.parent?.id;
  return node.text === name && !(node.parent?.type === "dotted_name" && isModule);
}

/** Source text with a name changed wherever code uses it, except on the language's own library, as in `console.log`. */
export async function renameIn(path: string, text: string, old: string, name: string): Promise<string> {
  const library = libraryNames(path, text);
  const ownerAt = (at: number) => /([\w$]+)(?:\.[\w$]+)*\.$/.exec(text.slice(Math.max(0, at - 100), at))?.[1];
  const all = placesOf(text, old).filter((at) => !library.has(ownerAt(at) ?? ""));
  const places = await withTree(path, text, (root) =>
    all.filter((at) => {
      const node = root.descendantForIndex(at, at + old.length);
      return node !== null && isReference(node, old);
    }),
  );
  const ends = [0, ...(places ?? all).map((at) => at + old.length)];
  return ends.map((from, index) => text.slice(from, (places ?? all)[index])).join(name);
}

/** Source text without a definition, and without its name in imports and lists of exports. */
export async function removeFrom(path: string, text: string, name: string): Promise<string> {
  const lines = linesOf(text);
  const items = flatten((await outline(path, text))?.items ?? []);
  const named = items.filter((item) => item.name === name);
  if (named.length > 1)
    throw new SatyrnError(`${path} defines ${name} more than once.`, "Change the lines themselves instead.");
  const [other] = named[0]?.alongside ?? [];
  if (other)
    throw new SatyrnError(`${path} declares ${name} together with ${other}.`, "Change the lines themselves instead.");
  const splices: Splice[] = named.map((item) => removal(lines, item));
  for (const item of items.filter(({ kind }) => kind === "import" || kind === "exports")) {
    const list = lines.slice(item.start, item.end).join("\n");
    if (!listedNames(list) || !mentions(list, name)) continue;
    const rest = changeList(list, [], [name]);
    splices.push({ start: item.start, end: item.end, lines: rest?.split("\n") ?? [] });
  }
  return splices.length > 0 ? `${applySplices(lines, splices).join("\n")}\n` : text;
}
