import type { Fields } from "./literal.ts";
import { Refusal } from "./refusal.ts";

export interface Step {
  name: string;
  arguments: Fields;
}

const FILE = /^(?:\*\*\* (Add|Update|Delete) File: |\+\+\+ (?:b\/)?)([^\t]+)/;
const SEARCH_REPLACE = /^(?:<{5,9}|-{5,9}) SEARCH\n/m;

const CUT_OFF = "The patch was cut off. Send it again in smaller pieces.";

export const isPatch = (text: string) => /^(?:\*\*\* Begin Patch|@@)/m.test(text) || SEARCH_REPLACE.test(text);

function searchReplaceEdits(text: string, path: unknown): Step[] {
  return text
    .split(SEARCH_REPLACE)
    .slice(1)
    .map((block) => {
      const [sides = "", tail] = block.split(/^(?:>{5,9}|\+{5,9}) REPLACE/m);
      const [old, replacement, extra] = sides.split(/^={5,9}\n/m).map((side) => side.replace(/\n$/, ""));
      if (tail === undefined || replacement === undefined || extra !== undefined) {
        throw new Refusal("The patch is incomplete. Call edit with path, old and new.");
      }
      return { name: "edit", arguments: { path, old, new: replacement } };
    });
}

function hunkStep(path: unknown, created: boolean, hunk: string[]): Step[] {
  const lines = hunk.slice(0, hunk.findLastIndex((line) => line !== "") + 1);
  const side = (other: string) => lines.filter((line) => line[0] !== other).map((line) => line.slice(1));
  const [old, replacement] = [side("+").join("\n"), side("-").join("\n")];
  if (lines.length === 0 || (!created && old === replacement)) return [];
  if (created) return [{ name: "write", arguments: { path, content: `${replacement}\n` } }];
  if (!old.trim()) throw new Refusal("The patch does not say where its lines go. Call edit with path, old and new.");
  return [{ name: "edit", arguments: { path, old, new: replacement } }];
}

/** Models miscount, but a last hunk that ends on removed lines and lacks the new ones that it promised is cut off. */
function endsShort(text: string): boolean {
  const [header = "", ...lines] = text
    .slice(text.lastIndexOf("\n@@") + 1)
    .trimEnd()
    .split("\n");
  const promised = Number(/^@@ -[\d,]+ \+\d+,(\d+)/.exec(header)?.[1]);
  return lines.at(-1)?.[0] === "-" && lines.filter((line) => line[0] !== "-").length < promised;
}

/** The edits and writes that a patch stands for: gpt-oss's format, a unified diff, or SEARCH and REPLACE blocks. */
export function patchSteps(patch: string, givenPath?: unknown): Step[] {
  const text = patch.replaceAll("\r\n", "\n");
  if (!text.includes("*** Begin Patch") && SEARCH_REPLACE.test(text)) return searchReplaceEdits(text, givenPath);
  if (text.includes("*** Begin Patch") && !text.includes("*** End Patch")) {
    throw new Refusal(CUT_OFF);
  }
  const sections = [{ path: givenPath, created: false, lines: [] as string[] }];
  const lines = text.split("\n");
  for (const [index, line] of lines.entries()) {
    const current = sections.at(-1) as (typeof sections)[number];
    const previous = lines[index - 1] ?? "";
    const file = line.startsWith("+++") && !previous.startsWith("--- ") ? null : FILE.exec(line);
    if (file?.[1] === "Delete" || file?.[2] === "/dev/null" || /^(?:\*\*\* Move to:|rename to )/.test(line)) {
      throw new Refusal("A patch cannot delete or move a file. Use bash for that, and edit for the rest.");
    }
    if (file) {
      const created = file[1] === "Add" || previous.startsWith("--- /dev/null");
      sections.push({ path: file[2]?.trim(), created, lines: [] });
    } else if (line.startsWith("@@")) sections.push({ ...current, lines: [] });
    else if (line.startsWith("--- ") && lines[index + 1]?.startsWith("+++ ")) continue;
    else if (/^(?:[ +-]|$)/.test(line)) current.lines.push(line);
    else if (!/^(?:\*\*\* |\\ |diff |index |new file |```)/.test(line)) {
      throw new Refusal("Each line of a patch starts with a space, + or -. Call edit with path, old and new.");
    }
  }
  if (endsShort(text)) throw new Refusal(CUT_OFF);
  const steps = sections.flatMap(({ path, created, lines: hunk }) => hunkStep(path, created, hunk));
  if (steps.length === 0) throw new Refusal("The patch changes nothing. Call edit with path, old and new.");
  return steps;
}
