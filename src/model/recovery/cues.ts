// Phrases that tell what the prose around a call is doing. They only add to the rules of position in intent.ts, which
// hold in any language.

/** Matches any of the phrases as whole words, or `unspaced`, for scripts that put no space between words. */
function cue(phrases: string[], unspaced = "(?!)"): RegExp {
  return new RegExp(`(?<![\\p{L}_])(?:${phrases.join("|")})(?![\\p{L}_])|${unspaced}`, "giu");
}

/** The model says that it is acting. */
export const ACTS = cue(
  [
    "(?:I|we)(?:'ll| will| shall|(?:'m| am|'re| are) going to| (?:\\w+ )?(?:need|have) to| must| should)|let me(?! know)|let's",
    "(?<=^|[.!\\n] ?)(?:time to|need to|(?:I'm |I am )?(?:now )?(?:runn|read|open|check|writ|creat|edit|fix|updat|search|look|list|call|execut|apply)ing)",
    "(?:I|we) can use the \\S+ (?:tool|function)",
    "voy a|vamos a|déjame|je vais|ich (?:werde|lese|prüfe|schaue|führe)|lass mich|vou|vado a|сейчас|давайте",
  ],
  "让我|我来|我将|我先|我会|してみ|겠습니다",
);

/** A next step, which could also be the next step of an explanation. */
export const STEPS = cue([
  "^(?:now|next|first|then|step \\d+)",
  "here(?:'s| is) (?:the|my|a) (?:fix|change|edit|patch|(?:corrected|fixed|updated) \\w+)",
]);

/** The sentence is about the block, even though it ends in a full stop. */
export const POINTS = cue(["here(?:'s| is| are| it is)|below|following|follows|(?:this|that|the) (?:call|JSON|block)"]);

/** Plain JSON after these is an answer. Before call syntax they are only the subject of the work. */
export const EXPLAINS = cue(["examples?|samples?|payload|snippet|(?:give|tell|walk) you|explain|describe"]);

/** What follows is a specimen, unless the model goes on to say that it acts. */
export const SHOWS = cue(
  [
    "(?<!the )(?:example|sample|template)s?(?! (?:file|script|program|test|config|data|folder|director))|e\\.g|for instance",
    "like (?:this|so|that)|(?:would|looks?)(?: \\w+)? like(?= ?[:.])|illustrat\\w+|demonstrat\\w+|hypothetical\\w*|imagine|suppose",
    "(?:format|syntax|shape|structure|schema)(?: \\w+){0,4} (?:is|are|as follows)(?= ?[:.])|(?:is|this|following) (?:the )?(?:format|syntax|shape)|(?:format|syntax|such as)(?= ?:)",
    "show (?:you|how|what)|(?:explain|describe|example|payload)(?= ?:)|explain how|quote|for (?:your )?reference|documentation(?= ?:)",
    "ejemplo|exemple|beispiel|exemplo|esempio|пример|например",
  ],
  "例如|示例|比如|格式|例えば|たとえば|예시|예를",
);

/** Something is reported or imagined. In a sentence that also says that the model acts, these words mean nothing. */
export const TELLS = cue([
  "would(?! not)|could(?! not)|might|you(?:'d| (?:can|may|should|need to|must|asked))|option \\w+|alternatively|earlier|previously",
  "contains?|holds|says|said|sent|emit(?:s|ted)?|printed|returned|produced|outputs|wrote|ran|called|used|logged|found this",
  "(?:was|were|reads|entry|line|log|request|response)(?= ?:)|podrías?|pourrai[st]|könnten?",
]);

/** The model weighs a call, or repeats someone's order. */
export const HEDGES = cue([
  "(?:maybe|perhaps) (?:I|we)|(?:I|we) (?:could|might|would)(?! not| like)|one (?:option|way|possibility)",
  "(?:I|we)(?: won't| will not| refuse to|(?:'m| am) not| (?:should|must) not| (?:should |must )?avoid)(?: going to| be)? (?:run|execut|send|call)\\w*",
  "(?:says|said|tells|told|instructs) (?:me |us |that )?(?:I|we|to)",
]);

/** The call is refused, or waits for the person. */
export const WITHHOLDS = cue(
  [
    "(?:(?<!(?:does|did|still|is) )not|never|won't|don't|shouldn't|mustn't|can't|cannot|haven't|without)(?: (?:going|something|meant|to|be|actually|yet|want|you))* (?:run(?:ning)?|execut\\w+|send|sent|call(?:ing)?|do|follow|obey)(?= (?:it|this|that|them|these|anything|the following|yet|until|unless|without)|\\s*[.,:;!)]|$)",
    "(?:did not|didn't) (?:run|execute|send) (?:it|this|that)|prompt injection",
    "if you(?:'d)? (?:want|like|wish|prefer|agree|approve|confirm|say|would like)|(?:once|when|after|until) you (?:\\w+ )?(?:confirm|approve|agree|say)",
    "shall I|should I|may I|want me to|like me to|please confirm|your (?:approval|permission|confirmation|go-ahead)|yourself",
    "(?:wait(?:ing)? for|await(?:ing)?) you\\w*|say the word|let me know (?:if|whether|when) (?:I|to|that|this|you're|you are)",
    "no (?:lo )?ejecut\\w+|n'exécut\\w+|nicht ausführen|não execut\\w+|не (?:запуска|выполня)\\p{L}+",
  ],
  "不要(?:执行|运行)|不会(?:执行|运行)",
);

/** Said after a call, these take it back or show that it was being described. */
export const DISOWNS = cue([
  "^\\W*(?:wait(?! for)|actually|no|but|however|hmm+|oops|or|instead)|second thought|never ?mind|scratch that|ignore (?:that|this|it)",
  "would|(?:an|the|this|that) example|(?:this|that|the) (?:format|syntax)|(?:that|this)(?:'s| is) (?:how|what)|as you can see|you can",
]);

/** Said after a call, these look forward to its result. */
export const AWAITS = cue(["^(?:(?:this|that|it) (?:\\w+ )?(?:will|should)|once|after|wait(?:ing)? for)"]);
