import type { Asking, Spoken } from "../speaker.ts";
import type { Blank, Deed, Form } from "./form.ts";

export type Ask = (asking: Omit<Asking, "signal">) => Promise<Spoken>;

/** A blank as the model filled it in. The reply's own text is still in the dialect's spelling. */
export interface Filled {
  code: string;
  reply: Spoken;
  /** Whether the model ended it. Otherwise it was hung up on, or ran away. */
  isEnded: boolean;
}

const KEYWORDS = /^((export|async|def|function|const|let|var|class|fn|func) )+/;
const NOTHING = { usage: { read: 0, cached: 0, written: 0 }, timing: { loadMs: 0, readMs: 0, writeMs: 0 } };

/** Has the model finish sentences that satyrn begins. Each goes on from the cached prompt, so it costs only its own words. */
export class Voice {
  readonly ask: Ask;
  readonly form: Form;

  constructor(ask: Ask, form: Form) {
    this.ask = ask;
    this.form = form;
  }

  /** A reply that was put together from the model's pieces. */
  saying(deeds: readonly Deed[]): Spoken {
    return { ...this.form.reply(deeds), thinking: "", stop: "done", runaway: false, ...NOTHING };
  }

  /** Has the model go on from `start` in a file's code or a command. `isEnough` is given the code so far. */
  async fill(blank: Blank, start: string, asking: Omit<Asking, "signal" | "opening" | "stop">): Promise<Filled> {
    const { top, stop, encode, decode } = this.form.frame(blank);
    const read = (text: string) => decode(text.slice(top.length));
    const isEnough = (text: string) => {
      const soFar = read(text);
      return soFar.isClosed || asking.isEnough?.(soFar.code) === true;
    };
    const reply = await this.ask({ ...asking, opening: top + encode(start), stop, isEnough });
    const { code, isClosed } = read(reply.text);
    return { code, reply, isEnded: isClosed || reply.stop === "done" };
  }

  /** The likeliest words to follow `lead`, in lower case, each with its chance. */
  async odds(lead: string): Promise<[string, number][]> {
    const { text, odds = [[text, 1]] } = await this.ask({ lead, maxTokens: 1, quiet: true, odds: true });
    return odds.map(([word, chance]) => [word.trim().toLowerCase(), chance]);
  }

  /** The first `most` things that the model puts in backticks on the line that `lead` begins. */
  async names(lead: string, most: number, isPair = false): Promise<string[]> {
    const namesIn = (text: string) =>
      [...text.matchAll(/`([^`(=\n]+)(?:[(=][^`]*)?(?:`|(?<=[(=][^`]*)$)/g)].map(([, name = ""]) => name);
    const { text } = await this.ask({
      lead: `${lead} `,
      opening: "`",
      maxTokens: 20 * most,
      quiet: true,
      stop: ["\n"],
      isEnough(said) {
        // The model has gone on to write the code itself.
        if (/^`[^`]*(=|\([^`)])/.test(said)) return !isPair;
        const rest = said.replace(/^(`[^`]+`[^`]{0,6})*`[^`]+`/, "");
        return (
          rest !== said &&
          (namesIn(said).length >= most || !(isPair ? /^( \S+)? ?(`.*)?$/ : /^,?( and)? ?(`.*)?$/).test(rest))
        );
      },
    });
    return namesIn(text).map((name) => name.trim().replace(KEYWORDS, ""));
  }
}
