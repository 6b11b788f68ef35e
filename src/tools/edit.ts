import type { Tool } from "../agent/tool.ts";
import { SatyrnError } from "../base/errors.ts";
import { withContent, withSplice } from "../workspace/edit/apply.ts";
import { closestLines } from "../workspace/edit/closest.ts";
import { lineIndex, type Range } from "../workspace/edit/locate.ts";
import { matchEdit } from "../workspace/edit/match.ts";
import type { ProjectFiles } from "../workspace/files.ts";
import { linesOf, page } from "../workspace/read.ts";
import { changeAction, missingFile, specOf } from "./file-action.ts";

const MATCHES_SHOWN = 4;
/** A file this short is shown whole when nothing in it is close. */
const SHORT_FILE = 30;
const TABS_ARE_SYNTAX = /(makefile[^\\/]*|\.(mk|mak|tsv|md|go|txt|diff|patch))$/i;

function excerpt(lines: readonly string[], from: number, to: number, budget: number): string {
  const first = Math.max(from, 0);
  const { text, last } = page(lines.slice(first, to), first + 1, budget);
  return `[lines ${first + 1}-${last}]\n${text}`;
}

function ambiguous(text: string, ranges: readonly Range[], budget: number): SatyrnError {
  const lines = linesOf(text);
  const shown = ranges.slice(0, MATCHES_SHOWN);
  const places = shown.map(({ start, end }) =>
    excerpt(lines, lineIndex(text, start) - 1, lineIndex(text, end - 1) + 2, budget / shown.length - 12),
  );
  const count = ranges.length > shown.length ? `more than ${shown.length}` : shown.length;
  return new SatyrnError(`Not changed: old matches ${count} places. Add a nearby line to pick one.`, places.join("\n"));
}

function notFound(text: string, old: string, replacement: string, budget: number): SatyrnError {
  const lines = linesOf(text);
  const near = closestLines(lines, old) ?? (lines.length <= SHORT_FILE ? { from: 0, to: lines.length } : undefined);
  if (!near) return new SatyrnError("Not changed: nothing in the file is like old.", "Read it, then copy old from it.");
  const shown = excerpt(lines, near.from - 1, near.to + 1, budget);
  const done = replacement.trim() !== "" && shown.includes(replacement.trim());
  const advice = done ? "but new is, so this edit may be done already:" : "so copy it from the closest lines:";
  return new SatyrnError(`Not changed: old is not in the file, ${advice}`, shown);
}

export function editTool(files: ProjectFiles): Tool {
  return {
    spec: specOf("edit", { path: "string", old: "string", new: "string" }, ["path", "old", "new"]),
    listed: true,
    prepare(args) {
      const path = files.resolve(String(args.path));
      const edit = { old: String(args.old), new: String(args.new) };
      return changeAction(files, path, async (file, budget) => {
        const empty = !file || file.text.trim() === "";
        if (empty && edit.old.trim() === "") return { bytes: withContent(path, file, edit.new), known: true };
        if (!file) throw await missingFile(files, path, "Use write to create it.");
        if (empty) throw new SatyrnError("Not changed: the file is empty.", "Use write.");
        if (edit.old === "") {
          throw new SatyrnError(
            "Not changed: old is empty.",
            "To add text, put a line next to it in both old and new.",
          );
        }
        const match = matchEdit(file.text, edit, TABS_ARE_SYNTAX.test(path));
        if (match.kind === "ambiguous") throw ambiguous(file.text, match.ranges, budget - 30);
        if (match.kind === "missing") throw notFound(file.text, match.old, edit.new, budget - 40);
        if (match.kind === "placeholder") {
          throw new SatyrnError(
            `Not changed: "${match.line}" would replace real code.`,
            "Put only what changes in old and new.",
          );
        }
        const bytes = match.kind === "found" ? withSplice(file, match.splice) : file.bytes;
        return { bytes, known: files.isCurrent(path, file.bytes) };
      });
    },
  };
}
