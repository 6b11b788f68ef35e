import { guideWording } from "../prompts.ts";
import type { Spoken } from "../speaker.ts";
import type { Voice } from "./voice.ts";

const MOST_TOKENS = 300;

/** Whether a command rewrites the inside of a particular file, which the model has not seen. */
function editsBlind(text: string, named: readonly string[], isWhole: boolean): boolean {
  const isInPlace = /\b(sed|perl) +(-\w+ +)*-\w*i/.test(text);
  const isForMany = /\b(find|xargs|for) |\*\S*\s*$/m.test(text);
  const target = /\b(?:echo|printf|jq|awk|sed)\b.*>+ *(\S+)\s/.exec(text)?.[1] ?? "";
  return (isInPlace && (named.length > 0 || (isWhole && !isForMany))) || named.includes(target);
}

/** Told of a missing folder, the model makes it and forgets the job. A lone command that failed for that is run again. */
function completed(retry: string, failed = ""): string {
  const isLone = (line: string) => /^[^;&|>\n]+$/.test(line);
  const makesFolder = (line: string) => line.startsWith("mkdir ");
  return makesFolder(retry) && !makesFolder(failed) && [retry, failed].every(isLone) ? `${retry} && ${failed}` : retry;
}

/** A shell command. Undefined when the work turns out to be an edit, which is safer done with the file in view. */
export async function command(voice: Voice, named: readonly string[], failed?: string): Promise<Spoken | undefined> {
  const { code, reply } = await voice.fill("command", "", {
    lead: `${guideWording().command}\n`,
    maxTokens: MOST_TOKENS,
    temperature: failed ? 0.6 : undefined,
    isEnough: (text) => editsBlind(text, named, false),
  });
  if (editsBlind(`${code}\n`, named, true)) return undefined;
  if (reply.stop === "length" || reply.runaway) return reply;
  return voice.saying([{ name: "bash", arguments: { command: completed(code.trim(), failed) } }]);
}
