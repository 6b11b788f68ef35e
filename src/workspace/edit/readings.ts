// The ways in which a model garbles both texts of an edit, each with its repair.
import { plainText } from "./bytes.ts";
import type { Edit } from "./fit.ts";
import { isBlank } from "./indent.ts";
import { straighten } from "./locate.ts";

export interface Reading extends Edit {
  /** The old text must begin a line, as a listing's lines do. */
  wholeLines?: boolean;
}

const NUMBER = /^ *L?(\d+)(?:\t|→|: ?| ?[|│] ?|$)/;
/** Too like ordinary text to be believed of a single line. */
const BARE_NUMBER = /^ *(\d+)\.?(?: |$)/;
const ESCAPES: Record<string, string> = { n: "\n", t: "\t", r: "\r" };
const BARE_QUOTE = /(?<!\\)"/;
const STRING_OR_ESCAPE = /"(?:[^"\\]|\\.){0,500}"|'(?:[^'\\]|\\.){0,500}'|\\([nt])/g;

const filled = (text: string) => text.split("\n").filter((line) => !isBlank(line));

/** The edit without line numbers copied from a listing, when the old text has rising ones on every line. */
function withoutNumbers(edit: Edit): Reading | undefined {
  const lines = filled(edit.old);
  const numbersOf = (prefix: RegExp) => lines.map((line) => Number(prefix.exec(line)?.[1]));
  const prefix = (lines.length > 1 ? [NUMBER, BARE_NUMBER] : [NUMBER]).find((prefix) =>
    numbersOf(prefix).every((number, at, all) => number > (all[at - 1] ?? -1)),
  );
  if (!prefix) return undefined;
  const strip = (text: string) =>
    text
      .split("\n")
      .map((line) => line.replace(prefix, ""))
      .join("\n");
  // The new text may have numbers on some lines only, or numbers of its own, as `404: "missing"` does.
  const written = filled(edit.new);
  const apart = Math.abs(Number(prefix.exec(written[0] ?? "")?.[1]) - (numbersOf(prefix)[0] ?? 0));
  const listed = apart <= lines.length || new Set([...lines, ...written]).size < lines.length + new Set(written).size;
  return { old: strip(edit.old), new: listed ? strip(edit.new) : edit.new, wholeLines: true };
}

/** The edit with one level of escaping taken off. The new text loses it only if it was escaped the same way. */
function unescaped(edit: Edit): Edit | undefined {
  if (!/\\[ntr\\]/.test(edit.old)) return undefined;
  const strip = (text: string) =>
    plainText(text.replace(/\\([ntr"'`$\\])/g, (_, character: string) => ESCAPES[character] ?? character));
  const plain =
    (edit.new.includes("\n") && !edit.old.includes("\n") && /(?<!\\)\\n/.test(edit.old)) ||
    (edit.old.includes('\\"') && BARE_QUOTE.test(edit.new));
  return { old: strip(edit.old), new: plain ? edit.new : strip(edit.new) };
}

/** The edit with only its quotes unescaped, for code that has escapes of its own. */
function unquoted(edit: Edit): Edit | undefined {
  const strip = (text: string) => text.replace(/\\(["'`$])/g, "$1");
  const old = strip(edit.old);
  if (old === edit.old) return undefined;
  if (edit.old.includes('\\"') && BARE_QUOTE.test(edit.new)) return { old, new: edit.new };
  if (edit.new.includes("\n")) return { old, new: strip(edit.new) };
  // Outside a string, a \n can only be a line break that was escaped along with the quotes.
  const broken = strip(edit.new).replace(STRING_OR_ESCAPE, (found, letter = "") => ESCAPES[letter] ?? found);
  return { old, new: broken };
}

/** The edit with its accents composed, or decomposed: the two look the same. */
function respelled(edit: Edit): Edit[] {
  return ["NFC", "NFD"]
    .map((form) => ({ old: edit.old.normalize(form), new: edit.new.normalize(form) }))
    .filter(({ old }) => old !== edit.old);
}

/** What the model may have meant, the most literal first. */
export function readings(edit: Edit): Reading[] {
  const texts = [edit, ...respelled(edit), unescaped(edit), unquoted(edit)].filter((text) => text !== undefined);
  return [...texts, ...texts.flatMap((text) => withoutNumbers(text) ?? [])];
}

/** A model that curled the quotes of the `real` text has curled those of its new text too. */
export function straightened(edit: Edit, real: string): Edit {
  const curled = straighten(edit.old) !== edit.old && straighten(real) === real;
  return curled ? { old: straighten(edit.old), new: straighten(edit.new) } : edit;
}
