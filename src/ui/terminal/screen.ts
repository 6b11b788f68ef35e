import { CURSOR_MARKER, type Terminal, visibleWidth } from "@earendil-works/pi-tui";
import { clip } from "./view/text.ts";

export interface Size {
  width: number;
  height: number;
}

/** A finished part of the conversation, which can be drawn at any width, folded or in full. */
export type Block = (width: number, expanded: boolean) => string[];

const FRAME_MS = 25;
/** How far back a redraw can reach. */
const KEPT_BLOCKS = 400;
// One synchronized update without automatic wrapping, so that a terminal which measures an emoji in its own way
// cannot upset the count of rows.
const BEGIN = "\x1b[?2026h\x1b[?25l\x1b[?7l";
const END = "\x1b[?7h\x1b[?2026l";
const ERASE_DOWN = "\x1b[J";

const up = (rows: number) => (rows > 0 ? `\x1b[${rows}A` : "");

/**
 * Writes finished blocks once, into the terminal's own scrollback, and redraws only the changed lines of a live area
 * below them. pi-tui's renderer is not used: it goes through the whole conversation for each frame, and wipes the
 * scrollback when the window is resized or a line out of view changes.
 */
export class Screen {
  expanded = false;
  private written: { block: Block; rows: number }[] = [];
  private waiting: Block[] = [];
  private live: string[] = [];
  private cursor = { row: 0, column: -1 };
  private erase = "";
  private width: number;
  private timer: NodeJS.Timeout | undefined;
  private drawnAt = 0;
  private active = false;
  private onKey: (data: string) => void = () => {};

  constructor(
    readonly terminal: Terminal,
    private readonly layout: (size: Size) => string[],
  ) {
    this.width = this.size.width;
  }

  /** The last column stays empty: terminals differ over where the cursor is once it has been written. */
  get size(): Size {
    return { width: Math.max(this.terminal.columns - 1, 10), height: Math.max(this.terminal.rows - 1, 4) };
  }

  start(onKey: (data: string) => void): void {
    this.active = true;
    this.onKey = onKey;
    this.terminal.start(onKey, () => this.requestRender());
    this.draw();
  }

  /** Leaves the conversation on the screen and the terminal as it was found. */
  stop(): void {
    if (!this.active) return;
    this.draw(() => []);
    this.active = false;
    this.terminal.showCursor();
    this.terminal.stop();
  }

  /** Lets another program have the terminal for a while. */
  async lend<T>(work: () => Promise<T>): Promise<T> {
    this.stop();
    try {
      return await work();
    } finally {
      this.start(this.onKey);
    }
  }

  append(block: Block): void {
    this.waiting.push(block);
    this.requestRender();
  }

  requestRender(): void {
    this.timer ??= setTimeout(() => this.draw(), Math.max(0, this.drawnAt + FRAME_MS - performance.now()));
  }

  /** Folds or unfolds what is in view. Unfolding also goes back as far as `since`. */
  toggleDetails(since: Block | undefined): void {
    this.expanded = !this.expanded;
    const at = this.expanded ? this.written.findLastIndex(({ block }) => block === since) : -1;
    const rowsSince = at < 0 ? 0 : this.written.slice(at).reduce((sum, { rows }) => sum + rows, 0);
    const taken = this.takeBack(Math.max(rowsSince, this.rowsInView()));
    this.erase = up(this.cursor.row + taken);
    this.draw();
  }

  /** Draws the window afresh, after something else has disturbed it. */
  repaint(): void {
    this.takeBackWindow();
    this.draw();
  }

  private takeBackWindow(): void {
    this.takeBack(this.rowsInView());
    this.erase = "\x1b[H";
  }

  private rowsInView(): number {
    return this.terminal.rows - this.live.length;
  }

  /** Has the last `wanted` written rows drawn again, and returns how many there were. */
  private takeBack(wanted: number): number {
    let taken = 0;
    while (taken < wanted) {
      const last = this.written.pop();
      if (!last) break;
      const hidden = Math.max(0, last.rows - (wanted - taken));
      this.waiting.unshift(hidden ? withoutHead(last.block, hidden / last.rows) : last.block);
      taken += last.rows - hidden;
    }
    return taken;
  }

  private draw(layout = this.layout): void {
    const size = this.size;
    // A narrower window has rewrapped the live area in a way that cannot be known.
    if (size.width < this.width) this.takeBackWindow();
    this.width = size.width;
    const live = this.active ? layout(size).slice(-size.height) : [];
    clearTimeout(this.timer);
    this.timer = undefined;
    if (!this.active) return;
    this.paint(this.finish(size.width), live.length > 0 ? live : [""], size.width);
    this.drawnAt = performance.now();
  }

  private finish(width: number): string[] {
    const lines = this.waiting.splice(0).flatMap((block) => {
      const drawn = block(width, this.expanded);
      this.written.push({ block, rows: drawn.length });
      return drawn;
    });
    this.written = this.written.slice(-KEPT_BLOCKS);
    return lines;
  }

  private paint(finished: string[], live: string[], width: number): void {
    const before = this.erase ? [] : this.live;
    const lines = [...finished, ...live];
    if (finished.length === 0 && live.length === before.length && live.every((line, at) => line === before[at])) return;
    const last = lines.length - 1;
    const body = lines.map((line, at) => {
      if (line === before[at] && (at < last || lines.length >= before.length)) return "";
      // The editor draws a cursor of its own after the marker; the terminal's is used instead.
      const text = clip(line.replace(`${CURSOR_MARKER}\x1b[7m`, ""), width);
      return `\x1b[2K${text}${text.includes("\x1b") ? "\x1b[0m" : ""}${at === last ? ERASE_DOWN : ""}`;
    });
    const start = this.erase ? `${this.erase}\r${ERASE_DOWN}` : `${up(this.cursor.row)}\r`;
    this.cursor = cursorIn(live);
    const { row, column } = this.cursor;
    const park = `${up(live.length - 1 - row)}${column < 0 ? "\r" : `\x1b[${column + 1}G\x1b[?25h`}`;
    this.terminal.write(`${BEGIN}${start}${body.join("\r\n")}${park}${END}`);
    this.live = live;
    this.erase = "";
  }
}

/** The part of a block that is still in view, when `share` of it has scrolled away. */
function withoutHead(block: Block, share: number): Block {
  return (width, expanded) => {
    const lines = block(width, expanded);
    return lines.slice(Math.floor(lines.length * share));
  };
}

function cursorIn(lines: string[]): { row: number; column: number } {
  const row = lines.findIndex((line) => line.includes(CURSOR_MARKER));
  const [left] = lines[row]?.split(CURSOR_MARKER) ?? [];
  return left === undefined ? { row: lines.length - 1, column: -1 } : { row, column: visibleWidth(left) };
}
