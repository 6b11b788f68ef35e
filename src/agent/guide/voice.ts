import type { Asking, Spoken } from "../speaker.ts";

export type Ask = (asking: Omit<Asking, "signal">) => Promise<Spoken>;

const KEYWORDS = /^((export|async|def|function|const|let|var|class|fn|func) )+/;
const NOTHING = { usage: { read: 0, cached: 0, written: 0 }, timing: { loadMs: 0, readMs: 0, writeMs: 0 } };

/** Has the model finish sentences that satyrn begins. Each goes on from the cached prompt, so it costs only its own words. */
export class Voice {
  readonly ask: Ask;

  constructor(ask: Ask) {
    this.ask = ask;
  }

  /** A reply that was put together from the model's pieces. */
  saying(text: string): Spoken {
    return { text, thinking: "", calls: [], stop: "done", runaway: false, ...NOTHING };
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
