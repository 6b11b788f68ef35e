import kleur from "kleur";
import type { Delta } from "../../../model/types.ts";
import type { Block, Size } from "../screen.ts";
import { prose, spaced, thinking } from "./blocks.ts";
import { paragraphs } from "./markdown.ts";
import { clean, hang } from "./text.ts";

const PREVIEW_ROWS = 3;
const PREVIEW_CHARACTERS = 8000;

/** A reply as it streams. It stays in the live area while it fits, because the finished reply may differ from it. */
export class StreamingReply {
  private readonly streamed = { text: "", thinking: "", call: "" };
  /** Paragraphs that have scrolled out of the live area, and so are final. */
  private readonly settled: string[] = [];
  private thoughtSettled = false;
  private drawn: { key: string; lines: string[] } | undefined;

  constructor(private readonly append: (block: Block) => void) {}

  add({ kind, text }: Delta): void {
    this.streamed[kind] += text;
  }

  /** Writes what is not yet written of the whole reply; without one, of what was streamed. */
  finish(whole: { text: string; thinking: string } = this.streamed): void {
    this.settleThought(whole.thinking);
    const rest = paragraphs(whole.text).filter((piece) => {
      const at = this.settled.indexOf(piece);
      if (at >= 0) this.settled.splice(at, 1);
      return at < 0;
    });
    for (const piece of rest) this.append(spaced(prose(piece)));
  }

  render(size: Size, expanded: boolean): string[] {
    const { text, thinking: thought, call } = this.streamed;
    const key = [text.length, thought.length, call.length, size.width, size.height, expanded].join();
    if (this.drawn?.key !== key) this.drawn = { key, lines: this.draw(size, expanded) };
    return this.drawn.lines;
  }

  private draw({ width, height }: Size, expanded: boolean): string[] {
    const { text, thinking: thought, call } = this.streamed;
    if (text.trim() || call) this.settleThought(thought);
    const musing = this.thoughtSettled ? "" : thought;
    const tail = [
      ...preview("∴", musing, width, expanded ? height - 1 : PREVIEW_ROWS),
      ...preview("…", call.replaceAll("\\n", "\n"), width, Math.ceil(height / 2)),
    ];
    const pieces = paragraphs(text);
    // Only the end of the last piece can be seen, so a long block of code costs no more than a short one.
    const drawn = pieces.map((piece) => spaced(prose(ends(piece, height)))(width, false));
    while (pieces.length > 1 && drawn.flat().length + tail.length > height) {
      const piece = pieces.shift() ?? "";
      drawn.shift();
      this.settled.push(piece);
      this.append(spaced(prose(piece)));
      this.streamed.text = this.streamed.text.slice(this.streamed.text.indexOf(piece) + piece.length);
    }
    return [...drawn.flat(), ...tail].slice(-height);
  }

  private settleThought(thought: string): void {
    if (this.thoughtSettled || !thought.trim()) return;
    this.thoughtSettled = true;
    this.append(spaced(thinking(thought)));
  }
}

function ends(piece: string, rows: number): string {
  const lines = piece.split("\n");
  if (lines.length <= rows * 2) return piece;
  const fences = lines.slice(0, -rows).filter((line) => /^\s*(```|~~~)/.test(line));
  return [...fences, ...lines.slice(-rows)].join("\n");
}

function preview(mark: string, text: string, width: number, rows: number): string[] {
  if (!text.trim()) return [];
  const recent = clean(text.slice(-PREVIEW_CHARACTERS).trim().split(/\n+/).slice(-rows).join("\n"));
  const lines = hang("", recent, width - 2).slice(-rows);
  return ["", ...lines.map((line, at) => kleur.dim(`${at === 0 ? mark : " "} ${line}`))];
}
