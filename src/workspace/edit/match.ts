import { plainText, type Splice } from "./bytes.ts";
import { type Edit, fitExact, fitLoose } from "./fit.ts";
import { indentOf, isBlank } from "./indent.ts";
import { lineStart, looseSearch, occurrences, type Range, splitsToken } from "./locate.ts";
import { placeholderForCode } from "./placeholder.ts";
import { readings, straightened } from "./readings.ts";

export type Match =
  | { kind: "found"; splice: Splice }
  | { kind: "ambiguous"; ranges: Range[] }
  | { kind: "placeholder"; line: string }
  /** The file already reads as the edit would leave it. */
  | { kind: "applied" }
  | { kind: "missing"; old: string };

/** Whether an edit that only adds to the old text has been made already, so that making it again would add twice. */
function alreadyAdded(text: string, range: Range, edit: Edit): boolean {
  if (!/\w/.test(edit.new.replace(edit.old, ""))) return false;
  return occurrences(edit.new, edit.old).some((inner) => {
    const start = range.start - inner.start;
    const whole = { start, end: start + edit.new.length };
    return start >= 0 && text.startsWith(edit.new, start) && !splitsToken(text, whole);
  });
}

function exactRanges(text: string, old: string): Range[] {
  const ranges = occurrences(text, old);
  // Part of a word can be meant. Part of a longer phrase's first or last word is a miscopied name or number.
  const miscopied = (range: Range) => splitsToken(text, range) && !/^[A-Za-z_]\w*$/.test(old);
  return ranges.every(miscopied) ? [] : ranges;
}

/** Of several loose matches, the only one at the depth that was sent, if that was not the margin. */
function narrowed(text: string, ranges: Range[], old: string): Range[] {
  const indent = indentOf(old.split("\n").find((line) => !isBlank(line)) ?? "");
  const level = ranges.filter(({ start }) => text.slice(lineStart(text, start), start) === indent);
  return indent !== "" && level.length === 1 ? level : ranges;
}

function verdict(text: string, splice: Splice | undefined, edit: Edit): Match {
  if (!splice) return { kind: "missing", old: edit.old };
  const replaced = text.slice(splice.start, splice.end);
  if (replaced === splice.text) return { kind: "applied" };
  const line = placeholderForCode(replaced, splice.text);
  return line === undefined ? { kind: "found", splice } : { kind: "placeholder", line };
}

/** Finds the one place in plain `text` that an edit means. `keepTabs` is for files in which a tab is syntax. */
export function matchEdit(text: string, sent: Edit, keepTabs = false): Match {
  const edits = readings({ old: plainText(sent.old), new: plainText(sent.new) }).filter(({ old }) => old !== "");
  let search: ReturnType<typeof looseSearch> | undefined;
  for (const edit of edits) {
    const placed = ({ start }: Range) => !edit.wholeLines || isBlank(text.slice(lineStart(text, start), start));
    const exact = exactRanges(text, edit.old).filter(placed);
    if (exact.length === 0) search ??= looseSearch(text);
    const ranges = exact.length > 0 ? exact : narrowed(text, search?.(edit.old).filter(placed) ?? [], edit.old);
    const [range] = ranges;
    if (!range) continue;
    if (ranges.length > 1) return { kind: "ambiguous", ranges };
    if (exact.length > 0 && alreadyAdded(text, range, edit)) return { kind: "applied" };
    const splice =
      exact.length > 0
        ? fitExact(text, range, edit, keepTabs)
        : fitLoose(text, range, straightened(edit, text.slice(range.start, range.end)));
    return verdict(text, splice, edit);
  }
  return { kind: "missing", old: edits.at(-1)?.old ?? "" };
}
