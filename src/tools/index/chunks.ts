import { linesOf } from "../../workspace/read.ts";
import { type Item, outline } from "../../workspace/source/outline.ts";

/** A passage of a file. Lines count from 1, and `end` is its last. */
export interface Chunk {
  start: number;
  end: number;
  /** The definitions or headings that it belongs to. */
  title: string;
  text: string;
}

/** About 300 tokens: what a small embedding model takes in, and a laptop reads in seconds. */
export const MOST_CHARACTERS = 1000;
/** Anything shorter says too little, and joins what follows it. */
const FEWEST_CHARACTERS = 300;
const LONGEST_TITLE = 120;
const MARKDOWN = /\.(md|mdx|markdown)$/i;

/** From the line at which a section starts, counted from 0, to its name. */
type Sections = Map<number, string>;

function definitions(items: readonly Item[], owner = "", sections: Sections = new Map()): Sections {
  for (const { lead, name, members } of items) {
    const title = [owner, name].filter(Boolean).join(".");
    sections.set(lead, title);
    if (members) definitions(members, title, sections);
  }
  return sections;
}

function headings(lines: readonly string[]): Sections {
  const sections: Sections = new Map();
  let fenced = false;
  for (const [at, line] of lines.entries()) {
    if (/^\s*(```|~~~)/.test(line)) fenced = !fenced;
    else if (!fenced && /^#{1,6} /.test(line)) sections.set(at, line.replace(/^#+/, "").trim());
  }
  return sections;
}

const PIECE = new RegExp(`.{1,${MOST_CHARACTERS - 1}}`, "gsu");

/** Cuts a file at its definitions or headings, and a long one of those at a blank line. No line is left out. */
export async function chunksOf(path: string, text: string): Promise<Chunk[]> {
  const lines = linesOf(text);
  const sections = MARKDOWN.test(path) ? headings(lines) : definitions((await outline(path, text))?.items ?? []);
  const chunks: Chunk[] = [];
  let held: { line: number; text: string; title: string }[] = [];
  let size = 0;
  const flush = () => {
    const kept = held.slice(0, held.findLastIndex(({ text }) => text.trim()) + 1);
    const titles = new Set(kept.map(({ title }) => title).filter(Boolean));
    if (kept[0]) {
      chunks.push({
        start: kept[0].line,
        end: kept.at(-1)?.line ?? 0,
        title: [...titles].join(", ").slice(0, LONGEST_TITLE),
        text: kept.map(({ text }) => text).join("\n"),
      });
    }
    [held, size] = [[], 0];
  };
  let title = "";
  for (const [at, line] of lines.entries()) {
    const isBlank = line.trim() === "";
    if (sections.has(at) ? size >= FEWEST_CHARACTERS : isBlank && size >= MOST_CHARACTERS * 0.7) flush();
    title = sections.get(at) ?? title;
    for (const piece of line.length < MOST_CHARACTERS ? [line] : (line.match(PIECE) ?? [])) {
      if (size + piece.length > MOST_CHARACTERS) flush();
      if (held.length === 0 && isBlank) continue;
      held.push({ line: at + 1, text: piece, title });
      size += piece.length + 1;
    }
  }
  flush();
  return chunks;
}
