export interface Block {
  /** The prose between the block before and this one. */
  before: string;
  /** What follows the opening fence, such as `python`. */
  info: string;
  content: string;
  closed: boolean;
}

const FENCE = /^([ \t]*)(`{3,}|~{3,})([^`]*)$/;
const HOLDS_FENCES = /\b(md|markdown|mdx)\b/i;

/** Splits Markdown into fenced blocks and the prose after the last. A fence with a language opens a nested block. */
export function splitFences(text: string): { blocks: Block[]; after: string } {
  const blocks: Block[] = [];
  const lines = text.split(/\r?\n/);
  let prose: string[] = [];
  for (let at = 0; at < lines.length; at++) {
    const [, margin = "", fence, info = ""] = FENCE.exec(lines[at] ?? "") ?? [];
    if (!fence) {
      prose.push(lines[at] ?? "");
      continue;
    }
    const isDocument = HOLDS_FENCES.test(`${info} ${prose.findLast((line) => line.trim())}`);
    const end = closingLine(lines, at + 1, fence, margin, isDocument);
    const body = lines.slice(at + 1, end).map((line) => (line.startsWith(margin) ? line.slice(margin.length) : line));
    const content = body.map((line) => `${line}\n`).join("");
    blocks.push({ before: prose.join("\n"), info: info.trim(), content, closed: end < lines.length });
    prose = [];
    at = end;
  }
  return { blocks, after: prose.join("\n") };
}

function closingLine(lines: string[], from: number, fence: string, margin: string, isDocument: boolean): number {
  let depth = 0;
  for (let at = from; at < lines.length; at++) {
    const [, indent = "", mark, info = ""] = FENCE.exec(lines[at] ?? "") ?? [];
    if (!mark?.startsWith(fence) || indent.length > margin.length + 3) continue;
    if (info.trim()) depth++;
    else if (depth > 0) depth--;
    // In a document, a bare fence between a blank line and text opens a sample.
    else if (isDocument && /^$|:$/.test(lines[at - 1]?.trim() ?? "") && lines[at + 1]?.trim() && opensPair(lines, at))
      depth++;
    else return at;
  }
  return lines.length;
}

function opensPair(lines: string[], at: number): boolean {
  const later = lines.slice(at + 1).filter((line) => FENCE.test(line));
  return later.length >= 2 && later.length % 2 === 0 && FENCE.exec(later[0] ?? "")?.[3]?.trim() === "";
}
