import { formatPatch, OMIT_HEADERS, structuredPatch } from "diff";
import { MAX_DIFFERENCES, splitLines } from "./hunks.ts";

function wholeFile(before: string, after: string): string {
  const [removed, added] = [splitLines(before), splitLines(after)];
  const range = (lines: string[]) => `${lines.length > 0 ? 1 : 0},${lines.length}`;
  const marked = (sign: string, lines: string[]) =>
    lines.map((line) => sign + (line.endsWith("\n") ? line : `${line}\n\\ No newline at end of file\n`)).join("");
  return `@@ -${range(removed)} +${range(added)} @@\n${marked("-", removed)}${marked("+", added)}`;
}

/** A unified diff of one file. Undefined stands for a file that is not there. */
export function unifiedDiff(path: string, before: string | undefined, after: string | undefined): string {
  const name = (side: string, text: string | undefined) => (text === undefined ? "/dev/null" : `${side}/${path}`);
  const header = `--- ${name("a", before)}\n+++ ${name("b", after)}\n`;
  if (!before && !after) return header;
  const found =
    before && after && structuredPatch("", "", before, after, "", "", { context: 3, maxEditLength: MAX_DIFFERENCES });
  return header + (found ? formatPatch(found, OMIT_HEADERS) : wholeFile(before ?? "", after ?? ""));
}
