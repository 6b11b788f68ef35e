import { marginOf, shift } from "./merge-lines.ts";
import type { Item } from "./outline.ts";

/** A file or a block, as lines and as parts. */
export class Side {
  readonly lines: string[];
  readonly items: Item[];

  constructor(lines: string[], items: Item[]) {
    this.lines = lines;
    this.items = items;
  }

  text(item: Item): string {
    return this.lines.slice(item.start, item.end).join("\n");
  }

  /** The text without what only style decides. */
  gist(item: Item): string {
    return this.text(item)
      .replace(/[\s;]+/g, "")
      .replaceAll("'", '"');
  }

  margin(item: Item): string {
    return marginOf(this.lines[item.start]);
  }

  /** An item's lines from `from` on, moved to another margin. */
  linesAt(margin: string, item: Item, from = item.start): string[] {
    return shift(this.lines.slice(from, item.end), this.margin(item), margin);
  }
}

/** A block, the file that it is for, and what the person asked. */
export interface Merging {
  file: Side;
  block: Side;
  request: string;
}

export const isDefinition = (item: Item) => item.kind === "definition";
