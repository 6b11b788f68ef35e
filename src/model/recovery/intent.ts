import type { Block } from "./scan.ts";

/** Characters of prose on either side of a block that are taken to be about it. */
const NEARBY = 400;

const anyOf = (...phrases: string[]) => new RegExp(`(?<![\\p{L}_])(?:${phrases.join("|")})(?![\\p{L}_])`, "giu");
const anywhere = (words: RegExp, unspaced: string) => new RegExp(`${words.source}|${unspaced}`, "giu");

/** The model says that it is acting. */
const ACTS = anywhere(
  anyOf(
    "(?:I|we)(?:'ll| will| shall|(?:'m| am|'re| are) going to| (?:\\w+ )?(?:need|have) to| must| should)|let me|let's",
    "(?<=^|[.!\\n] ?)(?:now|next|first|then|time to|need to|(?:I'm |I am )?(?:now )?(?:runn|read|open|check|writ|creat|edit|fix|updat|search|look|list|call|execut|apply)ing)",
    "voy a|vamos a|déjame|je vais|ich (?:werde|lese|prüfe|schaue|führe)|lass mich|vou|vado a|сейчас|давайте",
  ),
  "让我|我来|我将|我先|我会|します|してみ|겠습니다",
);

/** What follows is shown or reported. Saying afterwards that it acts overrides this. */
const SHOWS = anywhere(
  anyOf(
    "(?:example|sample|template)s?(?! (?:file|script|program|test|config|data|folder|director))|e\\.g|for instance",
    "such as|like (?:this|so|that)|looks?(?: \\w+)? like|illustrat\\w+|demonstrat\\w+|hypothetical\\w*|imagine|suppose",
    "(?:format|syntax|shape|structure|form|schema|payload|fixture)(?: \\w+){0,4} (?:is|are|as follows)|(?:this|the|following) (?:format|syntax|shape|payload)(?= ?:)",
    "would|could|might|maybe|perhaps|you(?:'d| (?:can|may|should|need to|must|asked))|option \\w+|alternatively",
    "show you|explain|contains?|says|said|sent|emit(?:s|ted)?|printed|returned|produced|outputs|wrote|ran|called|used|was|were|reads(?= ?:)",
    "earlier|previously|ejemplo|exemple|beispiel|exemplo|esempio|пример|например|podrías?|pourrai[st]|könnten?",
  ),
  "例如|示例|比如|格式|例えば|たとえば|예시|예를",
);

/** The call is refused, or waits for the person. Nothing overrides this. */
const WITHHOLDS = anywhere(
  anyOf(
    "(?:not|never|won't|don't|shouldn't|mustn't|can't|cannot|haven't|without)(?: (?:going|something|meant|to|be|actually|yet|want|you))* (?:run(?:ning)?|execut\\w+|send|sent|call(?:ing)?|do)(?= (?:it|this|that|them|these|anything|the following|yet|until|unless|without)|\\s*[.,:;!)]|$)",
    "if you(?:'d)? (?:want|like|wish|prefer|agree|approve|confirm|say|would like)|(?:once|when|after|until) you (?:\\w+ )?(?:confirm|approve|agree|say)",
    "shall I|should I|may I|want me to|like me to|please confirm|your (?:approval|permission|confirmation|go-ahead)|yourself",
    "no (?:lo )?ejecut\\w+|n'exécut\\w+|nicht ausführen|não execut\\w+|не (?:запуска|выполня)\\p{L}+",
  ),
  "不要(?:执行|运行)|不会(?:执行|运行)",
);

/** Said after a call, these take it back or show that it was being described. */
const DISOWNS = anyOf(
  "^\\W*(?:wait|actually|no|but|however|hmm+|oops|or|instead)|second thought|never ?mind|scratch that|ignore (?:that|this|it)",
  "would|(?:an|the|this|that) example|(?:this|that|the) (?:format|syntax)|(?:that|this)(?:'s| is) (?:how|what)|as you can see|you can",
);

/** The model went on to make up the result, and so all that follows rests on nothing. */
export const INVENTED_RESULT =
  /^\s*(?:<tool_(?:response|result|output)>|<\|tool_response|\[TOOL_RESULTS\]|Observation:)/;

const FILE_HEADING = /(?:^|\n)[#*`\s]{0,9}(?:file(?:name)?: *)?[*`]{0,3}[\w./\\-]*[\w-]?\.[a-z]\w{0,5}[*`:]{0,4}$/i;
const DATA_FILE = /[\w./-]+\.(?:jsonl?|xml|md|txt|ya?ml|log)\b/gi;

/** Names of files and symbols are not words of the sentence. */
function wordsOnly(prose: string): string {
  return prose.replaceAll("’", "'").replace(/`[^`\n]*`|(?!e\.g)(?<![\w-])[\w-]+(?:[./][\w-]+)+/g, "_");
}

function lastIndex(text: string, pattern: RegExp): number {
  return [...text.matchAll(pattern)].at(-1)?.index ?? -1;
}

const has = (text: string, pattern: RegExp) => text.search(pattern) >= 0;

/** A block under a file's name, or after a data file's that it does not mention, is that file's text. */
function isFileText(lead: string, block: Block): boolean {
  if (FILE_HEADING.test(lead)) return true;
  const line = lead.slice(lead.lastIndexOf("\n") + 1);
  return lead.endsWith(":") && (line.match(DATA_FILE) ?? []).some((file) => !block.source.includes(file));
}

/**
 * Whether the model means the block to run, going by the prose around it. Call syntax runs unless something speaks
 * against it. Plain JSON and anything fenced run only when they stand alone or the prose says that the model is acting.
 */
export function isMeant(block: Block, following: string): boolean {
  const before = block.before.slice(-NEARBY);
  const after = INVENTED_RESULT.test(following) || block.fault ? "" : following.slice(0, NEARBY);
  const lead = wordsOnly(
    before
      .trim()
      .split(/\n\s*\n/)
      .at(-1) ?? "",
  );
  const sentence = lead.split(/(?<=[.!?。])(?<!e\.g\.)\s+/).at(-1) ?? "";
  const trail = wordsOnly(after.trim());

  const inSentence = /^ *[\p{Ll}"'`.*|]/u.test(after) || /["'`(|]$|(?:^|\n) *[-*] $/.test(before);
  const inOpenFence = /^\s*```\s*(?:\n|$)/.test(after);
  if (inSentence || inOpenFence || has(lead, WITHHOLDS) || has(trail, WITHHOLDS) || has(trail, DISOWNS)) return false;
  if (/[?？]/.test(trail) || /[?？]$/.test(lead)) return false;

  const acts = lastIndex(lead, ACTS);
  const shows = has(sentence, SHOWS) && lastIndex(lead, SHOWS) > acts;
  const introduced = lead !== "" && !/[.!。！]$/.test(lead);
  if (block.marked) {
    const indented = /\n\n {4}$/.test(before);
    if (!introduced) return !(shows && trail) && !has(sentence, /\bexample\.$|\b(?:could|might|maybe)\b/i);
    return !shows && (acts >= 0 || (!trail && !indented && /[:：]$|\n\s*$/.test(lead.endsWith(":") ? lead : before)));
  }
  if (shows || isFileText(before.trim(), block)) return false;
  return acts >= 0 || (!introduced && !trail);
}
