import type { Reading } from "../model/dialects/dialect.ts";
import { ACTS, HEDGES } from "../model/recovery/cues.ts";
import type { Spoken } from "./speaker.ts";

/** What to add to a correction each time that it has to be said again. Their number bounds the retries. */
const AGAIN = ["", "Take one small step.", "This is the last try: do just one thing, as briefly as you can."];

export const LOOP_WARNING =
  "You are repeating yourself, and the result will not change. Do something else, or stop and say what blocks you.";
export const NUDGE = "Nothing has been done yet. If a step is needed, take it now; otherwise give your answer.";

/** For a reply that shows a new file's code, and does not write it. */
export const nudgeFor = (path: string) => `${path} does not exist yet. If the user wants it made, write it now.`;

/** What was wrong with a reply that gives nothing to act on, in words for the model. */
export function slipIn(reply: Spoken, reading: Reading): string | undefined {
  if (reading.calls.length > 0) return undefined;
  if (reply.runaway) return "You were repeating yourself, and were stopped. Be brief.";
  if (reading.correction) return reading.correction;
  if (reply.stop === "malformed") return "Your tool call could not be read. Send it again, well formed.";
  if (reading.text.trim()) return undefined;
  return reading.thinking
    ? "You thought, and gave no reply. Act or answer now."
    : "Your reply was empty. Act or answer now.";
}

/** The correction for a slip's `count`th time in a row, from 0. Undefined when the tries are used up. */
export function correctionFor(slip: string, count: number): string | undefined {
  return count < AGAIN.length ? `${slip} ${AGAIN[count]}`.trim() : undefined;
}

/**
 * Whether a reply without a call reads as the lead-in to one. It trails off, or its last
 * sentence says that the model is about to act, or it is one short statement about a file that does not exist.
 */
export function announcesStep(text: string, namesMissingFile: (text: string) => boolean): boolean {
  const said = text.trim();
  if (/([:：…]|\.\.\.)$/.test(said)) return true;
  if (/[?？]$|```$/.test(said)) return false;
  const last =
    said
      .slice(-300)
      .replaceAll("’", "'")
      .split(/(?<=[.!?。])\s+|\n/)
      .at(-1) ?? "";
  return (last.search(ACTS) >= 0 && last.search(HEDGES) < 0) || (said.length <= 160 && namesMissingFile(said));
}
