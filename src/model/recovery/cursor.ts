/** A call that was begun and cannot be read to its end. Not an Error: a hostile reply can cause a million of them. */
export const CUT_OFF = Symbol("cut off");
export const GARBLED = Symbol("garbled");
export type Fault = typeof CUT_OFF | typeof GARBLED;

export function isFault(value: unknown): value is Fault {
  return value === CUT_OFF || value === GARBLED;
}

/** A place in a text. It only moves forward, which keeps every reader linear. */
export class Cursor {
  readonly text: string;
  at: number;
  /** Set when a reader had to take the end of the text for a closing bracket or tag. */
  leftOpen = false;

  constructor(text: string, at = 0) {
    this.text = text;
    this.at = at;
  }

  get atEnd(): boolean {
    return this.at >= this.text.length;
  }

  /** The match of a sticky pattern here, or of a global one from here on. */
  peek(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.at;
    return pattern.exec(this.text);
  }

  /** Like `peek`, and moves past the match. */
  take(pattern: RegExp): RegExpExecArray | null {
    const match = this.peek(pattern);
    if (match) this.at = match.index + match[0].length;
    return match;
  }

  /** The text up to the next match of a global pattern, which is passed too, or else up to the end. */
  until(pattern: RegExp): { passed: string; match: RegExpExecArray | null } {
    const from = this.at;
    const match = this.take(pattern);
    if (!match) this.at = this.text.length;
    return { passed: this.text.slice(from, match?.index), match };
  }

  skipSpace(): void {
    this.take(/\s*/y);
  }

  /** What it means that the reader cannot go on from here. */
  fault(): Fault {
    this.skipSpace();
    return this.atEnd ? CUT_OFF : GARBLED;
  }
}
