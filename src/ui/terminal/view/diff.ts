import kleur from "kleur";
import { reveal } from "../../literal.ts";
import { hang, plain } from "./text.ts";

export interface DiffRow {
  /** `file` starts a file, and `gap` stands between its hunks. */
  kind: "+" | "-" | " " | "file" | "gap";
  text: string;
  line?: number;
}

/** The rows of a unified diff. Hunks are followed by their counts, since a removed line can look like a header. */
export function diffRows(diff: string): DiffRow[] {
  const rows: DiffRow[] = [];
  const next = { old: 0, new: 0 };
  const left = { old: 0, new: 0 };
  let oldName = "";
  for (const line of diff.split(/\r?\n/)) {
    if (line.startsWith("\\")) continue;
    const hunk = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/.exec(line);
    if (hunk) {
      Object.assign(next, { old: Number(hunk[1]), new: Number(hunk[3]) });
      Object.assign(left, { old: Number(hunk[2] ?? 1), new: Number(hunk[4] ?? 1) });
      if (rows.at(-1)?.line !== undefined) rows.push({ kind: "gap", text: "" });
    } else if (left.old > 0 || left.new > 0) {
      const kind = line[0] === "+" || line[0] === "-" ? line[0] : " ";
      rows.push({ kind, text: line.slice(1), line: kind === "-" ? next.old : next.new });
      for (const side of ({ "+": ["new"], "-": ["old"], " ": ["old", "new"] } as const)[kind]) {
        next[side]++;
        left[side]--;
      }
    } else if (line.startsWith("--- ")) oldName = nameIn(line);
    else if (line.startsWith("+++ ")) rows.push({ kind: "file", text: nameIn(line) || oldName });
    else if (line.startsWith("Binary files ")) rows.push({ kind: "file", text: line });
  }
  return rows;
}

function nameIn(header: string): string {
  return header.slice(4).replace(/^[ab]\/|^\/dev\/null|\t.*/g, "");
}

/** The rows of a diff of one file, whose name is shown elsewhere. */
export function hunkRows(diff: string): DiffRow[] {
  return diffRows(diff).filter((row) => row.kind !== "file");
}

export function diffSize(rows: readonly DiffRow[]): string {
  const count = (kind: string) => rows.filter((row) => row.kind === kind).length;
  return `${kleur.green(`+${count("+")}`)} ${kleur.red(`-${count("-")}`)}`;
}

export function drawDiff(rows: readonly DiffRow[], width: number): string[] {
  const digits = String(rows.reduce((most, row) => Math.max(most, row.line ?? 0), 0)).length;
  return rows.flatMap(({ kind, text, line }) => {
    const shown = reveal(text.replaceAll("\t", "    "));
    if (kind === "file") return ["", ...hang("", kleur.bold(shown), width)];
    if (kind === "gap") return [kleur.dim("⋮".padStart(digits))];
    const paint = { "+": kleur.green, "-": kleur.red, " ": plain }[kind];
    return hang(`${kleur.dim(String(line).padStart(digits))} ${paint(kind)} `, paint(shown), width);
  });
}
