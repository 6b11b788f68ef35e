import { distance } from "fastest-levenshtein";

const MAX_PROBES = 12;
const MAX_COLUMNS = 160;

const squeezed = (line: string) => line.replace(/\s+/g, "").slice(0, MAX_COLUMNS).toLowerCase();

function likeness(probe: string, line: string): number {
  if (line.includes(probe)) return line === probe ? 1 : 0.9;
  const longer = Math.max(probe.length, line.length);
  return Math.min(probe.length, line.length) * 3 < longer ? 0 : 1 - distance(probe, line) / longer;
}

/** The run of lines, by index, that most resembles `old`, or undefined when none does. */
export function closestLines(lines: readonly string[], old: string): { from: number; to: number } | undefined {
  const wanted = old.trim().split("\n").map(squeezed);
  const probes = wanted
    .map((text, row) => ({ text, row }))
    .filter(({ text }) => text !== "")
    .sort((a, b) => b.text.length - a.text.length)
    .slice(0, lines.length > 20_000 ? 2 : MAX_PROBES);
  const have = lines.map(squeezed);
  let best = { from: 0, score: 0 };
  for (let from = 1 - wanted.length; from < have.length; from++) {
    const score = probes.reduce((sum, { text, row }) => sum + likeness(text, have[from + row] ?? "") ** 2, 0);
    if (score > best.score) best = { from, score };
  }
  if (best.score < 0.3) return undefined;
  return { from: Math.max(best.from, 0), to: Math.min(best.from + wanted.length, lines.length) };
}
