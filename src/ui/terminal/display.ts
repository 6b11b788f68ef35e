import { ProcessTerminal, type SelectItem } from "@earendil-works/pi-tui";
import kleur from "kleur";
import type { AgentEvent } from "../../agent/events.ts";
import type { Progress } from "../../base/progress.ts";
import type { Mode } from "../../config/choices.ts";
import { type Answer, Card, type Question } from "./input/card.ts";
import { Dialogs } from "./input/dialog.ts";
import { Picker } from "./input/picker.ts";
import { Prompt, type PromptOptions } from "./input/prompt.ts";
import { type Block, Screen, type Size } from "./screen.ts";
import { Activity } from "./view/activity.ts";
import { note } from "./view/blocks.ts";
import { Footer, MODE_PAINTS } from "./view/footer.ts";
import { oneLine } from "./view/text.ts";
import { Transcript } from "./view/transcript.ts";

const QUEUE_ROWS = 3;

export interface DisplayOptions extends PromptOptions {
  state(): { mode: Mode | undefined; busy: boolean; queued: string[] };
  onCancel(): void;
}

/** All that is on the screen, and how it is laid out. */
export class Display {
  readonly screen = new Screen(new ProcessTerminal(), (size) => this.layout(size));
  readonly redraw = () => this.screen.requestRender();
  readonly transcript = new Transcript(this.screen);
  readonly activity = new Activity(this.redraw);
  readonly footer = new Footer();
  readonly dialogs = new Dialogs(this.redraw);
  readonly progress: Progress = { note: (message) => this.say(note(message)), bytes: this.activity.bytes };
  readonly prompt: Prompt;
  /** Replaces the footer until the next key. */
  hint: string | undefined;

  constructor(private readonly options: DisplayOptions) {
    this.prompt = new Prompt(this.screen, options);
  }

  say(block: Block): void {
    this.transcript.say(block);
  }

  observe(event: AgentEvent): void {
    this.transcript.show(event);
    this.activity.observe(event);
    this.footer.observe(event);
    this.redraw();
  }

  ask(question: Question, signal: AbortSignal): Promise<Answer | undefined> {
    const around = {
      hasDraft: () => this.prompt.text !== "",
      type: (data: string) => this.prompt.handleInput(data),
      say: (block: Block) => this.say(block),
      redraw: this.redraw,
      cancel: this.options.onCancel,
    };
    return this.dialogs.ask<Answer>((answer) => new Card(question, around, answer), signal);
  }

  pick(title: string, items: readonly SelectItem[], current?: string): Promise<string | undefined> {
    return this.dialogs.ask<string>((answer) => new Picker(title, items, current, answer));
  }

  private layout({ width, height }: Size): string[] {
    const dialog = this.dialogs.current;
    const { mode, busy, queued } = this.options.state();
    const look = {
      border: mode === "plan" || mode === "full" ? MODE_PAINTS[mode] : kleur.dim,
      placeholder: placeholder(mode, busy),
    };
    const bottom = [
      ...queueLines(queued),
      ...(!dialog || dialog.sharesKeys ? this.prompt.render(width, look) : []),
      this.hint ? kleur.yellow(`  ${this.hint}`) : this.footer.render(width),
    ];
    const room = { width, height: Math.max(1, height - bottom.length - 2) };
    if (dialog) return ["", ...dialog.render(room), ...bottom];
    const status = this.activity.render(width);
    return [...this.transcript.render(room), "", ...(status ? [status] : []), ...bottom];
  }
}

function placeholder(mode: Mode | undefined, busy: boolean): string {
  if (busy && mode) return "Type to queue a message";
  return mode === "plan" ? "What should be planned?" : "Ask for anything · @file · !command · /help";
}

function queueLines(queued: readonly string[]): string[] {
  if (queued.length === 0) return [];
  const shown = queued.slice(-QUEUE_ROWS).map((text) => `  ${kleur.dim("↳")} ${oneLine(text.slice(0, 500))}`);
  return [...shown, kleur.dim(`    ${queued.length} queued · ↑ edits`)];
}
