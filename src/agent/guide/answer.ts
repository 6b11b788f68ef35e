import { guideWording } from "../prompts.ts";
import type { Spoken } from "../speaker.ts";
import type { Voice } from "./voice.ts";

const MOST_SENTENCES = 2;
const MOST_TOKENS = 400;

/** The text up to the end of its second sentence or first paragraph, once it has gone on. A list or code is not cut. */
export function firstThought(text: string): string | undefined {
  let sentences = 0;
  for (const { 0: end, index } of text.matchAll(/(?<=\S)[.!?。]\s+(?=[\p{Lu}\p{Lo}])|[.!?。`]\n\n/gu)) {
    const said = text.slice(0, index + 1);
    const isProse = said.split("```").length % 2 === 1 && !/^\s*(\d+\.|[-*#])/.test(said.split("\n").at(-1) ?? "");
    if (isProse && (++sentences >= MOST_SENTENCES || end.includes("\n\n"))) return said;
  }
  return undefined;
}

/** An answer, without the restating that a small model goes on to. */
export async function answer(voice: Voice): Promise<Spoken> {
  const isEnough = (text: string) => firstThought(text) !== undefined;
  const reply = await voice.ask({ lead: guideWording().answer, maxTokens: MOST_TOKENS, isEnough });
  return { ...reply, text: (firstThought(reply.text) ?? reply.text).trim() };
}
