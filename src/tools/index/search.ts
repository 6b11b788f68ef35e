import { relative, sep } from "node:path";
import { timeLimit } from "../../base/abort.ts";
import { messageOf, UsageError } from "../../base/errors.ts";
import { plural } from "../../base/text.ts";
import { maskSecrets } from "../../guard/secrets.ts";
import type { Job } from "../../runtime/job.ts";
import { embedMissing, reopenEmbedder } from "./embedder.ts";
import { indexPath } from "./place.ts";
import { type Passage, Store } from "./store.ts";
import { anyTermOf } from "./terms.ts";
import { survey, update } from "./update.ts";

export const RANKINGS = ["words", "meaning"] as const;
export type Ranking = (typeof RANKINGS)[number];

export interface Question {
  text: string;
  /** The file or folder to keep to, as a path without links. */
  within: string;
  limit: number;
  /** Uses one ranking alone. */
  only?: Ranking;
}

export type Hit = Passage & { foundBy: Ranking[] };

export interface Found {
  /** The best first. Paths are relative to the index's root. */
  hits: Hit[];
  /** Why the answer may be poorer than it could be. */
  warning?: string;
}

const LONGEST_QUESTION = 2000;
const CANDIDATES = 50;
/** The usual constant of reciprocal rank fusion. */
const FUSION = 60;
/** A search embeds what a few edits leave, and leaves more than that to `index build`. */
const MOST_CAUGHT_UP = 32;
/** There is an answer without the embedding model, so the wait for it has an end. */
const EMBEDDER_SECONDS = 20;

/** One order from many: a passage gains from each ranking that has it, and more the higher it stands there. */
function fuse(rankings: Record<Ranking, readonly number[]>): number[] {
  const scores = new Map<number, number>();
  for (const ids of Object.values(rankings)) {
    for (const [rank, id] of ids.entries()) scores.set(id, (scores.get(id) ?? 0) + 1 / (FUSION + rank + 1));
  }
  return [...scores].sort((a, b) => b[1] - a[1]).map(([id]) => id);
}

async function byMeaning(store: Store, text: string, within: string, depth: number, job: Job) {
  const stored = store.embedder;
  if (!stored) return { ids: [] };
  const signal = timeLimit(EMBEDDER_SECONDS, job.signal);
  try {
    const embedder = await reopenEmbedder(stored, { ...job, signal });
    const vector = await embedder.query(maskSecrets(text), signal);
    const { left } = await embedMissing(store, embedder, { ...job, signal }, MOST_CAUGHT_UP);
    const warning = `${plural(left, "passage")} can be found only by words until you run: satyrn index build`;
    return { ids: await store.byMeaning(vector, within, depth), warning: left > 0 ? warning : undefined };
  } catch (error) {
    job.signal?.throwIfAborted();
    const why = signal.aborted ? `${stored.source.model} took over ${EMBEDDER_SECONDS} s.` : messageOf(error);
    return { ids: [], warning: `Searched by words alone. ${why}` };
  }
}

/** Searches the index of `root`, after reading what has changed there, so that no hit is out of date. */
export async function searchIndex(root: string, question: Question, job: Job): Promise<Found> {
  const { text, limit, only } = question;
  if (text.trim() === "" || text.length > LONGEST_QUESTION) {
    throw new UsageError(
      `A question has 1 to ${LONGEST_QUESTION} characters.`,
      "Say in a few words what the code does.",
    );
  }
  const within = relative(root, question.within).replaceAll(sep, "/");
  const depth = Math.max(limit, CANDIDATES);
  return Store.using(indexPath(root), async (store) => {
    await update(store, await survey(root, job.signal), job);
    const { ids: meaning, warning } = only === "words" ? { ids: [] } : await byMeaning(store, text, within, depth, job);
    const rankings = { words: only === "meaning" ? [] : store.byWords(anyTermOf(text), within, depth), meaning };
    const hits = fuse(rankings)
      .slice(0, limit)
      .flatMap((id) => {
        const foundBy = RANKINGS.filter((name) => rankings[name].some((other) => other === id));
        return store.passages([id]).map(({ hash: _, ...passage }) => ({ ...passage, foundBy }));
      });
    return { hits, warning };
  });
}
