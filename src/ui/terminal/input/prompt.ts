import { CURSOR_MARKER, Editor, matchesKey, type TUI } from "@earendil-works/pi-tui";
import kleur from "kleur";
import { printable } from "../../../base/text.ts";
import type { Screen } from "../screen.ts";
import type { Paint } from "../view/text.ts";
import { listTheme } from "../view/theme.ts";
import { Completion, type CompletionSources } from "./completion.ts";

const PASTE = { start: "\x1b[200~", end: "\x1b[201~" };
/** The editor turns tabs into spaces, which would spoil a pasted Makefile. This sign holds their place. */
const TAB_SIGN = "⇥";
const PAUSE_MS = 700;

export interface PromptOptions extends CompletionSources {
  /** Requests from earlier conversations, oldest first. */
  earlier(): string[];
  onSubmit(text: string): void;
  onPause(draft: string): void;
}

/** A key, or a paste made safe to draw. */
export function safeInput(data: string): string {
  if (!data.startsWith(PASTE.start)) return data;
  const pasted = data.slice(PASTE.start.length, -PASTE.end.length).replace(/\r\n?/g, "\n");
  return PASTE.start + printable(pasted) + PASTE.end;
}

const toEditor = (text: string) => text.replaceAll("\t", TAB_SIGN);
const fromEditor = (text: string) => text.replaceAll(TAB_SIGN, "\t");

/** Where the person types. */
export class Prompt {
  private readonly editor: Editor;
  /** What was submitted before the first Up, which is when the earlier conversations are read. */
  private unfiled: string[] | undefined = [];
  private pause: NodeJS.Timeout | undefined;

  constructor(
    screen: Screen,
    private readonly options: PromptOptions,
  ) {
    // The editor uses no more of pi-tui's renderer than this.
    const renderer: Pick<TUI, "terminal" | "requestRender"> = screen;
    const layout = { paddingX: 2, autocompleteMaxVisible: 7 };
    this.editor = new Editor(renderer as TUI, { borderColor: kleur.dim, selectList: listTheme }, layout);
    this.editor.focused = true;
    this.editor.setAutocompleteProvider(new Completion(options));
    this.editor.onChange = () => {
      clearTimeout(this.pause);
      this.pause = setTimeout(() => options.onPause(this.text), PAUSE_MS).unref();
    };
    this.editor.onSubmit = (text) => {
      if (!text) return;
      if (this.unfiled) this.unfiled.push(text);
      else this.editor.addToHistory(text);
      options.onSubmit(fromEditor(text));
    };
  }

  get text(): string {
    return fromEditor(this.editor.getExpandedText());
  }

  get completing(): boolean {
    return this.editor.isShowingAutocomplete();
  }

  clear(): void {
    this.editor.setText("");
  }

  /** Puts texts that were not sent back, ahead of the draft. */
  restore(texts: readonly string[]): void {
    if (texts.length === 0) return;
    this.editor.setText([...texts.map(toEditor), this.editor.getText()].filter(Boolean).join("\n"));
  }

  handleInput(data: string): void {
    if (this.unfiled && matchesKey(data, "up")) {
      const earlier = this.options.earlier().map((text) => toEditor(printable(text)));
      for (const text of [...earlier, ...this.unfiled]) this.editor.addToHistory(text);
      this.unfiled = undefined;
    }
    this.editor.handleInput(data.startsWith(PASTE.start) ? toEditor(data) : data);
  }

  render(width: number, look: { border: Paint; placeholder: string }): string[] {
    const text = this.editor.getText();
    const border = text.startsWith("!") ? kleur.yellow : look.border;
    // The editor paints its rule a character at a time; one colour for the whole line is a tenth of the bytes.
    this.editor.borderColor = (rule) => rule;
    const lines = this.editor.render(width).map((line) => (line.startsWith("─") ? border(line) : line.trimEnd()));
    const first = text ? (lines[1] ?? "").slice(2) : `${CURSOR_MARKER}\x1b[7m${kleur.dim(look.placeholder)}`;
    return lines.with(1, `${kleur.cyan().bold("›")} ${first}`);
  }
}
