import { guideWording } from "../prompts.ts";
import type { Voice } from "./voice.ts";

export type Kind = keyof ReturnType<typeof guideWording>["labels"];

/** What a long request wants is said at its start or its end. */
const QUOTED = { head: 140, tail: 100 };
/** With odds of a question between these, the model is asked once more. */
const DOUBT = { from: 0.2, to: 0.8 };

function quoted(request: string): string {
  const line = request.replace(/\s+/g, " ").trim();
  const isShort = line.length <= QUOTED.head + QUOTED.tail;
  return isShort ? line : `${line.slice(0, QUOTED.head)} … ${line.slice(-QUOTED.tail)}`;
}

/**
 * What the person wants, in the model's own judgement, so that it holds in any language. The model labels the request as
 * the system text labels its samples, which takes one written token. It is surer, and slower, after quoting the request.
 */
export async function kindOf(request: string, voice: Voice): Promise<Kind> {
  const { labels, kind: lead } = guideWording();
  const kinds = Object.keys(labels) as Kind[];
  const odds = Object.fromEntries(kinds.map((kind) => [kind, 0])) as Record<Kind, number>;
  let asking = 1;
  for (const opening of [lead, `${quoted(request)}\n${lead}`]) {
    for (const [word, chance] of await voice.odds(opening)) {
      const kind = kinds.find((each) => labels[each].includes(word));
      if (kind) odds[kind] += chance;
    }
    const all = kinds.reduce((sum, kind) => sum + odds[kind], 0);
    asking = all > 0 ? odds.question / all : 1;
    if (all >= 0.5 && (asking < DOUBT.from || asking > DOUBT.to)) break;
  }
  if (asking >= 0.5) return "question";
  const [best = "edit"] = kinds.filter((kind) => kind !== "question").sort((a, b) => odds[b] - odds[a]);
  // A change to code goes by two labels, which must not split its vote.
  return odds[best] > odds.edit + odds.fix ? best : odds.fix > odds.edit ? "fix" : "edit";
}
