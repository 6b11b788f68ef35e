import { Input, matchesKey, parseKey } from "@earendil-works/pi-tui";
import kleur from "kleur";
import type { Block, Size } from "../screen.ts";
import { hang, more } from "../view/text.ts";
import type { Dialog } from "./dialog.ts";

/** A card takes no answer until it has been in view, with no key pressed, for this long. */
const QUIET_MS = 500;
/** A letter answers only if no other follows this soon: otherwise it began a word. */
const ALONE_MS = 400;

export interface Choice {
  key: string;
  label: string;
  /** Asks for a line of text before it answers. */
  asks?: string;
}

export interface Question {
  title: string;
  /** What is being decided. It must already be safe to draw. */
  body(width: number): string[];
  /** Whether a body that is too tall may be cut. If not, all of it is written out above the card. */
  cuttable?: boolean;
  reason?: string;
  choices: Choice[];
  details?: Block;
}

export interface Answer {
  key: string;
  text: string;
}

export interface CardSurroundings {
  hasDraft(): boolean;
  /** Hands a key to the editor. */
  type(data: string): void;
  say(block: Block): void;
  redraw(): void;
  /** Escape: the person wants no more of this turn. */
  cancel(): void;
}

/** A question that keys meant for the editor cannot answer, however they are timed. */
export class Card implements Dialog {
  private readonly choices: Choice[];
  private ready = false;
  private selected = -1;
  private held: string | undefined;
  private note: { choice: Choice; input: Input } | undefined;
  private writtenOut = false;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly question: Question,
    private readonly around: CardSurroundings,
    private readonly answer: (answer: Answer | undefined) => void,
  ) {
    this.choices = [...question.choices, ...(question.details ? [{ key: "d", label: "Details" }] : [])];
  }

  get sharesKeys(): boolean {
    return !this.note && this.around.hasDraft();
  }

  close(): void {
    clearTimeout(this.timer);
  }

  handleInput(data: string): void {
    if (this.note) this.editNote(this.note, data);
    else if (matchesKey(data, "escape") || matchesKey(data, "ctrl+c")) this.around.cancel();
    else if (!this.ready || !this.takes(data)) this.passOn(data);
  }

  render({ width, height }: Size): string[] {
    if (!this.timer) this.waitForQuiet();
    const { title, body, reason, cuttable } = this.question;
    const inner = width - 2;
    const foot = [...(reason ? hang("", kleur.yellow(reason), inner).slice(0, 4) : []), "", ...this.controls(inner)];
    const room = Math.max(2, height - foot.length - 2);
    let lines = body(inner);
    if (lines.length > room) {
      if (!cuttable) this.writeOut();
      const hidden = lines.length - room + 1;
      const notice = cuttable
        ? more(hidden, "d shows all")
        : kleur.yellow(`… ${hidden} more lines: all of it is above`);
      lines = [...lines.slice(0, room - 1), notice];
    }
    const edge = this.ready ? kleur.yellow : kleur.dim;
    const rows = [...lines, ...foot].map((line) => `${edge("│")} ${line}`);
    return [`${edge("╭")} ${kleur.bold(title)}`, ...rows, `${edge("╰")} ${kleur.dim(this.hint())}`];
  }

  private writeOut(): void {
    if (!this.writtenOut) this.around.say((width) => this.question.body(width - 2).map((line) => `  ${line}`));
    this.writtenOut = true;
  }

  private controls(width: number): string[] {
    if (this.note) return [this.note.choice.asks ?? "", ...this.note.input.render(width)];
    return this.choices.flatMap(({ key, label }, at) => {
      if (at === this.selected) return hang(kleur.cyan(`→ ${key}  `), kleur.cyan(label), width);
      return hang(`  ${kleur.bold(key)}  `, label, width);
    });
  }

  private hint(): string {
    if (this.note) return "Enter sends · Esc goes back";
    if (!this.ready) return "…";
    return `${this.around.hasDraft() ? "Choose with" : "Press a letter, or"} ↑ ↓ and Enter · Esc cancels`;
  }

  /** Acts on a key that is meant for the card, and says whether it was. */
  private takes(data: string): boolean {
    const key = parseKey(data)?.replace("shift+", "").toLowerCase();
    const chosen = this.choices[this.selected];
    const count = this.choices.length;
    if (key === "enter" && chosen) this.choose(chosen);
    else if (this.held !== undefined) return false;
    else if (key === "down") this.selected = (this.selected + 1) % count;
    else if (key === "up") this.selected = (Math.max(this.selected, 0) + count - 1) % count;
    else if (this.around.hasDraft()) return false;
    else if (key !== "enter") return this.hold(key, data);
    return true;
  }

  private hold(key: string | undefined, data: string): boolean {
    const choice = this.choices.find((each) => each.key === key);
    if (!choice) return false;
    this.selected = this.choices.indexOf(choice);
    this.held = data;
    this.after(ALONE_MS, () => this.choose(choice));
    return true;
  }

  private passOn(data: string): void {
    if (this.held !== undefined) this.around.type(this.held);
    this.around.type(data);
    this.held = undefined;
    this.selected = -1;
    this.waitForQuiet();
  }

  private choose(choice: Choice): void {
    clearTimeout(this.timer);
    this.held = undefined;
    if (choice.key === "d" && this.question.details) {
      this.selected = -1;
      this.around.say(this.question.details);
    } else if (choice.asks) {
      this.note = { choice, input: new Input() };
      this.note.input.focused = true;
    } else this.answer({ key: choice.key, text: "" });
  }

  private editNote({ choice, input }: { choice: Choice; input: Input }, data: string): void {
    if (matchesKey(data, "enter")) this.answer({ key: choice.key, text: input.getValue().trim() });
    else if (matchesKey(data, "escape") || matchesKey(data, "ctrl+c")) this.note = undefined;
    else input.handleInput(data);
  }

  private waitForQuiet(): void {
    this.ready = false;
    this.after(QUIET_MS, () => {
      this.ready = true;
    });
  }

  private after(ms: number, act: () => void): void {
    clearTimeout(this.timer);
    const timer = setTimeout(() => {
      // On a busy machine a timer can fire while keys still wait to be read. They go first, and replace it.
      setImmediate(() => {
        if (this.timer === timer) act();
        this.around.redraw();
      });
    }, ms);
    this.timer = timer;
  }
}
