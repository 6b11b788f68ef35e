const TAB = 4;

export interface IndentStyle {
  tabs: boolean;
  /** Columns to a level. */
  unit: number;
}

export const isBlank = (line: string) => line.trim() === "";
export const indentOf = (line: string) => /^[ \t\u00a0]*/.exec(line)?.[0] ?? "";
export const depthOf = (line: string) => indentOf(line).replaceAll("\t", " ".repeat(TAB)).length;
export const opensBlock = (line: string) => /([:{([]|=>|\b(do|then))$/.test(line.trimEnd().slice(-8));

/** How a text is indented, or undefined when it has no indented line. */
export function styleOf(text: string): IndentStyle | undefined {
  // The stars of a block comment are aligned, not indented.
  const lines = text.split("\n").filter((line) => !isBlank(line) && !/^\s*\*/.test(line));
  const indented = lines.filter((line) => depthOf(line) > 0);
  if (indented.length === 0) return undefined;
  if (indented.filter((line) => line.startsWith("\t")).length * 2 > indented.length) return { tabs: true, unit: TAB };
  const votes = new Map<number, number>();
  lines.forEach((line, at) => {
    const above = lines[at - 1] ?? line;
    const step = depthOf(line) - depthOf(above);
    if (step > 0 && step <= 8) votes.set(step, (votes.get(step) ?? 0) + (opensBlock(above) ? 4 : 1));
  });
  const [best] = [...votes].sort((a, b) => b[1] - a[1] || a[0] - b[0]);
  return { tabs: false, unit: best?.[0] ?? TAB };
}

/** A distance in columns, from levels of one size to levels of another. What is left over is alignment, and stays. */
export function rescale(columns: number, from: number, to: number): number {
  return Math.round(Math.trunc(columns / from) * to + (columns % from));
}

export function atDepth(line: string, depth: number, tabs: boolean): string {
  const columns = Math.max(depth, 0);
  const indent = tabs ? "\t".repeat(Math.floor(columns / TAB)) + " ".repeat(columns % TAB) : " ".repeat(columns);
  return indent + line.slice(indentOf(line).length);
}

/** A block in the style of `fileText`, with its first line at `indent` and the others placed relative to that. */
export function reindent(block: string, fileText: string, indent = ""): string {
  const lines = block.split("\n");
  const base = depthOf(lines.find((line) => !isBlank(line)) ?? "");
  const sent = styleOf(block);
  const style = styleOf(fileText) ?? sent ?? { tabs: indent.includes("\t"), unit: TAB };
  if (base === depthOf(indent) && sent?.tabs === style.tabs && sent.unit === style.unit) return block;
  const depth = (line: string) => depthOf(indent) + rescale(depthOf(line) - base, sent?.unit ?? TAB, style.unit);
  return lines.map((line) => (isBlank(line) ? line : atDepth(line, depth(line), style.tabs))).join("\n");
}
