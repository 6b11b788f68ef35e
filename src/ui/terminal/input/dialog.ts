import type { Size } from "../screen.ts";

/** Something that the person answers, drawn above the editor. */
export interface Dialog {
  render(size: Size): string[];
  handleInput(data: string): void;
  /** Whether keys still reach the editor, which then stays in view. */
  readonly sharesKeys: boolean;
  close?(): void;
}

/** Shows dialogs, one at a time. */
export class Dialogs {
  private readonly open: Dialog[] = [];

  constructor(private readonly redraw: () => void) {}

  get current(): Dialog | undefined {
    return this.open.at(-1);
  }

  /** Resolves with the answer, or with undefined when the dialog is dismissed or `signal` aborts. */
  async ask<T>(
    create: (answer: (value: T | undefined) => void) => Dialog,
    signal?: AbortSignal,
  ): Promise<T | undefined> {
    if (signal?.aborted) return undefined;
    return new Promise((resolve) => {
      const dismiss = () => answer(undefined);
      const answer = (value: T | undefined) => {
        signal?.removeEventListener("abort", dismiss);
        if (this.open.includes(dialog)) this.open.splice(this.open.indexOf(dialog), 1);
        dialog.close?.();
        this.redraw();
        resolve(value);
      };
      const dialog = create(answer);
      signal?.addEventListener("abort", dismiss);
      this.open.push(dialog);
      this.redraw();
    });
  }
}
