import { SatyrnError } from "../../base/errors.ts";
import { reindent } from "../edit/indent.ts";
import { isPlaceholder } from "../edit/placeholder.ts";
import { linesOf } from "../read.ts";
import { isSignificant, keyOf } from "./align.ts";
import { mergeItems } from "./merge-items.ts";
import { marginOf, mergeLines } from "./merge-lines.ts";
import { flatten, type Item, isCall, outline } from "./outline.ts";
import { Side } from "./side.ts";

/** A block's parts. Methods of a language with braces parse only inside a class, so that is tried too. */
async function parseBlock(path: string, lines: string[], wasIndented: boolean): Promise<Side | undefined> {
  const plain = await outline(path, lines.join("\n"));
  if (
    plain &&
    !plain.broken &&
    !plain.items.some(({ start }) => /^(?!(if|for|while|switch)\b)\w+\s*\(.*\)\s*\{/.test(lines[start] ?? ""))
  ) {
    return new Side(
      lines,
      plain.items.map((item) => ({ ...item, isBareMethod: wasIndented })),
    );
  }
  const wrapped = ["class Block {", ...lines, "}"];
  const inClass = await outline(path, wrapped.join("\n"));
  const members = inClass?.broken ? undefined : inClass?.items[0]?.members;
  if (members)
    return new Side(
      wrapped,
      members.map((item) => ({ ...item, isBareMethod: true })),
    );
  return plain && !plain.broken ? new Side(lines, plain.items) : undefined;
}

/** Whether a block is made of whole parts, as against loose lines from inside one. */
function isMadeOfParts(ours: Item[], theirs: Item[]): boolean {
  const keys = new Set(flatten(ours).map(({ key }) => key));
  const defines = (items: Item[]) => items.some(({ kind }) => kind === "definition");
  const code = theirs.filter(({ kind }) => kind !== "comment");
  if (defines(theirs)) return defines(ours) || code.every(({ kind }) => kind !== "statement");
  return (
    code.length > 0 &&
    code.every(({ kind, key }) => kind === "import" || kind === "main" || (key && keys.has(key))) &&
    defines(ours)
  );
}

/** The two sides, if the block brings a new test or route. It resembles those in the file, and must not replace one. */
async function withNewCall(path: string, file: string[], lines: string[], isBareMethod: boolean) {
  const theirs = await outline(path, lines.join("\n"), true);
  const ours = theirs?.items.some(isCall) && !theirs.broken && (await outline(path, file.join("\n"), true));
  if (!theirs || !ours || ours.broken) return undefined;
  const items = theirs.items.map((item) => ({ ...item, isBareMethod }));
  const sides = { file: new Side(file, ours.items), block: new Side(lines, items) };
  const onlyIn = (side: Side, other: Side) => {
    const keys = new Set(flatten(other.items).map(({ key }) => key));
    const calls = flatten(side.items).filter((item) => isCall(item) && !keys.has(item.key));
    return calls.map((item) => side.gist(item).replace(/["`].*?["`],/, ""));
  };
  // The same code under another title is no new call.
  const left = onlyIn(sides.file, sides.block);
  const isNew = onlyIn(sides.block, sides.file).some((code) => !left.includes(code));
  return isNew && ours.items.some(isCall) ? sides : undefined;
}

async function merged(path: string, file: string[], given: string[], request: string): Promise<string[] | undefined> {
  const parsed = await outline(path, file.join("\n"));
  if (!parsed) return mergeLines(file, given, request);
  const lines = reindent(given.join("\n"), file.join("\n")).split("\n");
  const wasIndented = marginOf(given.find((line) => line.trim())) !== "";
  const sides = await withNewCall(path, file, lines, wasIndented);
  if (sides) return mergeItems({ ...sides, request });
  const block = await parseBlock(path, lines, wasIndented);
  const ours = new Side(file, parsed.items);
  if (block && !parsed.broken && isMadeOfParts(parsed.items, block.items))
    return mergeItems({ file: ours, block, request });
  if (!block && !parsed.broken && given.length * 2 < file.length) {
    const overlaid = mergeLines(file, lines, request);
    if (overlaid && !(await outline(path, overlaid.join("\n")))?.broken) return overlaid;
    throw new SatyrnError(
      "The block is not whole code, so nothing was changed.",
      "Write each changed function in full.",
    );
  }
  const isTopLevel = block && !wasIndented && !lines.some((line) => /^return\b/.test(line));
  const hasDefinitions = parsed.items.some(({ kind }) => kind === "definition");
  return (
    mergeLines(file, lines, request) ??
    (isTopLevel && hasDefinitions ? mergeItems({ file: ours, block, request }) : undefined)
  );
}

/**
 * A file's text with a block merged into it: the block may be the whole file, some definitions or a few lines.
 * `request` is what the person asked for; nothing that it does not name is removed by being left out.
 * Undefined when the block has nothing in common with the file, so that only its writer knows where it goes.
 */
export async function mergeBlock(
  path: string,
  text: string,
  block: string,
  request: string,
): Promise<string | undefined> {
  const file = linesOf(text);
  const given = linesOf(block.replace(/^\s*\n|\n\s*$/g, ""));
  if (!file.some((line) => line.trim())) return block;
  if (!given.some((line) => line.trim() && !isPlaceholder(line))) return text;
  const json = /\.jsonc?$/i.test(path) ? await import("./merge-json.ts") : undefined;
  const byKey = json?.mergeJson(text, block, request);
  if (byKey !== undefined) return byKey;
  let lines = await merged(path, file, given, request);
  const onlyAdds = given.filter(isSignificant).every(keyOf) && file.some(keyOf);
  if (!lines && (onlyAdds || given.length * 2 < file.length) && !marginOf(given[0])) lines = [...file, ...given];
  const result = lines && lines.join("\n") + (text.endsWith("\n") ? "\n" : "");
  if (json?.breaks(text, result ?? block))
    throw new SatyrnError(
      "That would not be valid JSON, so nothing was changed.",
      "Send a whole object, in double quotes.",
    );
  return result;
}
