import { printable } from "../../base/text.ts";
import type { Score } from "../score.ts";
import type { Bench } from "../store.ts";
import { remarksOn, type Table, tablesOf } from "./tables.ts";

const plain = (text: string) =>
  printable(text)
    .replace(/[\\|<>`*[\]]/g, "\\$&")
    .replaceAll("\n", " ");
const line = (cells: string[]) => `| ${cells.map(plain).join(" | ")} |`;

function section({ title, heading, rows }: Table): string {
  return [`## ${title}`, "", line(heading), line(heading.map(() => "---")), ...rows.map(line)].join("\n");
}

export function markdownReport(bench: Bench, score: Score): string {
  const remarks = remarksOn(bench, score).map(plain).join("\n");
  return `${["# satyrn bench", remarks, ...tablesOf(score).map(section)].join("\n\n")}\n`;
}
