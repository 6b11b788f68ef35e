import { ACTS, AWAITS, DISOWNS, EXPLAINS, HEDGES, POINTS, SHOWS, STEPS, TELLS, WITHHOLDS } from "./cues.ts";
import type { Block } from "./scan.ts";

/** Characters of prose on either side of a block that are taken to be about it. */
const NEARBY = 400;

/** The model went on to make up the result, and so all that follows rests on nothing. */
export const INVENTED_RESULT =
  /^\s*(?:<tool_(?:response|result|output)>|<\|tool_response|\[TOOL_RESULTS\]|Observation:)/;

const FILE_HEADING = /(?:^|\n)[#*`\s]{0,9}(?:file(?:name)?: *)?[*`]{0,3}[\w./\\-]*\.[a-z]\w{0,5}[*`:]{0,4}$/i;
const DATA_FILE = /[\w./-]+\.(?:jsonl?|xml|md|txt|ya?ml|log)\b/gi;

const has = (text: string, pattern: RegExp) => text.search(pattern) >= 0;
const lastIndex = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].at(-1)?.index ?? -1;
const lastPart = (text: string, separator: RegExp) => text.split(separator).at(-1) ?? "";

/** Names of files and symbols are not words of the sentence. */
function wordsOnly(prose: string): string {
  return prose
    .trim()
    .replaceAll("’", "'")
    .replace(/`[^`\n]*`|(?!e\.g)(?<![\w-])[\w-]+(?:[./][\w-]+)+/g, "_");
}

/** Whether the block is a part of a sentence, table, list, comment or fence. */
function isEmbedded(before: string, after: string): boolean {
  return (
    /(?:["'`(]|\| ?|<!--\s*|\n\n {4}|(?:^|\n) *[-*] (?:[^\n]{0,30}: )?)$/.test(before) ||
    /^ *[\p{Ll}"'`.*|]/u.test(after) ||
    /^\s*(?:which|because|and|that|to) /.test(after) ||
    /^\s*```\s*(?:\n|$)/.test(after)
  );
}

/** A block under a file's name, or after that of a data file which it does not mention, is that file's text. */
function isFileText(before: string, { source }: Block): boolean {
  const line = lastPart(before.trim(), /\n/);
  return FILE_HEADING.test(line) || (line.match(DATA_FILE) ?? []).some((file) => !source.includes(file));
}

/** "Is that all right?" waits for the person, while "What is in the file?" is the reason for the call. */
function asks(sentence: string, trail: string): boolean {
  return /[?？]/.test(trail) || (/[?？]$/.test(sentence) && !/^(?:what|where|why|which|how)\b/i.test(sentence));
}

/**
 * Whether the model means the block to run, going by the prose around it. Where prose leads into a block, or a quoted
 * one came before, the model must say that it is acting. Call syntax that nothing speaks for or against is "unclear".
 */
export function intentOf(block: Block, following: string, afterQuoted: boolean): "meant" | "quoted" | "unclear" {
  const before = block.before.slice(-NEARBY);
  const after = block.fault || INVENTED_RESULT.test(following) ? "" : following.slice(0, NEARBY);
  const [lead, trail] = [wordsOnly(before), wordsOnly(after)];
  const paragraph = lastPart(lead, /\n\s*\n/);
  const sentence = lastPart(paragraph, /(?<=[.!?。])(?<!e\.g\.)\s+/);

  if (isEmbedded(before, after) || asks(sentence, trail) || has(sentence, HEDGES)) return "quoted";
  if (has(paragraph, WITHHOLDS) || has(trail, WITHHOLDS) || has(trail, DISOWNS)) return "quoted";
  if (afterQuoted && !has(paragraph, ACTS)) return "quoted";

  // Prose that ends without a full stop leads into the block, and so all of it is about the block.
  const leadsIn = lead !== "" && (!/[.!?。！？]$/.test(lead) || has(sentence, POINTS));
  const about = block.marked && !leadsIn ? sentence : lead;
  if (lastIndex(about, SHOWS) > lastIndex(about, ACTS)) return "quoted";
  if ((leadsIn || !block.marked) && has(sentence, TELLS) && !has(sentence, ACTS)) return "quoted";

  const acts = has(paragraph, ACTS) || has(sentence, STEPS);
  const goesOn = !trail || has(trail, ACTS) || has(trail, AWAITS) || has(trail, STEPS);
  if (block.marked) {
    if (!leadsIn || acts) return "meant";
    return trail ? "quoted" : "unclear";
  }
  if (isFileText(before, block) || lastIndex(lead, EXPLAINS) > lastIndex(lead, ACTS)) return "quoted";
  return goesOn && (acts || !lead || (!leadsIn && !trail)) ? "meant" : "quoted";
}
