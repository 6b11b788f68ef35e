import type { RawCall } from "../types.ts";
import { CUT_OFF, Cursor, type Fault, isFault } from "./cursor.ts";
import type { Family } from "./families/family.ts";
import { gemma } from "./families/gemma.ts";
import { glm } from "./families/glm.ts";
import { deepseek, harmony, kimi, mistral, named, nameElement, react } from "./families/headed.ts";
import { json } from "./families/json.ts";
import { patch } from "./families/patch.ts";
import { python } from "./families/python.ts";
import { elements, xml } from "./families/xml.ts";

/** Calls that stand together in a text, and the prose since the last such block. */
export interface Block {
  before: string;
  source: string;
  calls: RawCall[];
  /** Written in call syntax, and not in a code fence. */
  marked: boolean;
  /** Why the call that follows `calls` cannot be read. */
  fault?: Fault;
}

export interface Scanned {
  blocks: Block[];
  /** The prose after the last block. */
  rest: string;
  thinking: string;
}

const FAMILIES = [
  xml,
  glm,
  mistral,
  deepseek,
  kimi,
  harmony,
  gemma,
  react,
  patch,
  json,
  python,
  named,
  elements,
  nameElement,
];

const TAGS = "tool_calls?|toolcall|TOOLCALL|tools?|tool_use|tool_code|function_calls?|functioncall|function-call";
const WRAPPER = new RegExp(
  [
    `<(?:\\w{1,12}:|｜DSML｜)?(?:${TAGS})>|\\[TOOL_CALLS\\]|\\[TOOL_REQUEST\\]|functools(?=\\[)|<start_function_call>`,
    "<\\|(?:python_tag|python_start|tool_call|tool_call_start|tool_calls_section_begin|START_ACTION)\\|>",
    '<response>(?=\\s*\\{\\s*"name")|<\\|tool_call>|<[｜|]tool[▁_]calls[▁_]begin[｜|]>',
  ].join("|"),
  "y",
);
const CLOSER = new RegExp(
  `\\s*(?:[\\]});,]|</(?:\\w{1,12}:|｜DSML｜)?(?:${TAGS}|function|invoke|parameter|arg_value|arguments|response|s)>|<tool_call\\|>|` +
    "<end_function_call>|\\[END_TOOL_REQUEST\\]|<[|｜](?:call|eo[mt]_id|[\\w▁]{0,24}end|END_ACTION|/tool_call)[|｜]>)",
  "y",
);
const THINK =
  /<(?:think|thinking|thought|seed:think)>|\[THINK\]|<\|channel>thought|<\|channel\|>analysis<\|message\|>/y;
const END_THINK = /<\/(?:think|thinking|thought|seed:think)>|\[\/THINK\]|<channel\|>|<\|end\|>/g;
const CONTROL =
  /<\|start\|>assistant|<\|channel\|>(?:final|commentary)<\|message\|>|<\|(?:return|end|im_end|eot_id)\|>/y;
const FENCE = /(`{3,99}|^~{3,99})([^`\n]{0,200})\n/my;
const QUOTATION = /^[ \t]{0,8}>[^\n]*|``[^`\n][^\n]{0,2000}?``|`[^`\n]+`/my;
/** Languages that a call is fenced in. Any other fence holds code, whatever it looks like. */
const CALL_FENCE = /^(?:json[5cl]?|xml|tool\w*|function\w*|)$/i;

const LANDMARK = new RegExp(
  [FENCE, QUOTATION, THINK, END_THINK, CONTROL, WRAPPER, ...FAMILIES.map(({ opener }) => opener)]
    .map(({ source }) => source)
    .join("|"),
  "gm",
);

type Found = Pick<Block, "calls" | "marked" | "fault">;

function opening(cursor: Cursor): [Family, RegExpExecArray] | undefined {
  for (const family of FAMILIES) {
    const opener = cursor.take(family.opener);
    if (opener) return [family, opener];
  }
  return undefined;
}

/** Reads one family's calls here, inside whatever tags announce them. */
function readCalls(cursor: Cursor): Found | undefined {
  let wrapped = false;
  let opened = opening(cursor);
  while (!opened && cursor.take(WRAPPER)) {
    wrapped = true;
    cursor.take(/\s*(?:```(?:json)?\s*(?=[{[]))?/y);
    opened = opening(cursor);
  }
  if (!opened) return wrapped && cursor.peek(/\{|$/y) ? { calls: [], marked: true, fault: cursor.fault() } : undefined;

  const [family, opener] = opened;
  const marked = wrapped || family.marked;
  const read = family.read(cursor, opener, wrapped);
  if (isFault(read)) return { calls: [], marked, fault: read };
  if (read.length === 0) return undefined;
  if (wrapped) cursor.take(/\s*```(?=\s*<\/)/y);
  while (cursor.take(CLOSER));
  return { calls: read, marked };
}

/** Moves past a fence's end. A fence with a language inside it opens a nested one, as in a Markdown file. */
function skipFence(cursor: Cursor, marks: string): void {
  for (let depth = 1; depth > 0; ) {
    const { match } = cursor.until(/^[ \t]{0,40}(`{3,99}|~{3,99})([^`\n]*)$/gm);
    if (!match) return;
    if (match[1]?.startsWith(marks)) depth += match[2]?.trim() ? 1 : -1;
  }
}

/** A fence that holds calls and nothing else. */
function readFence(cursor: Cursor, [, marks = "", language = ""]: RegExpExecArray): Found | undefined {
  const calls: RawCall[] = [];
  while (CALL_FENCE.test(language.trim())) {
    cursor.skipSpace();
    if (cursor.take(/`{3,}|~{3,}|$/y)) return calls.length > 0 ? { calls, marked: false } : undefined;
    const looksLikeCode = [python, named].some(({ opener }) => cursor.peek(opener)) && !/^tool/i.test(language);
    const found = looksLikeCode ? undefined : readCalls(cursor);
    if (!found) break;
    if (found.fault) {
      skipFence(cursor, marks);
      return { calls, marked: false, fault: found.fault };
    }
    for (const call of found.calls) calls.push(call);
  }
  skipFence(cursor, marks);
  return undefined;
}

/** Sorts a text into prose, thinking and blocks of calls, in one pass. */
class Scanner {
  readonly #cursor: Cursor;
  readonly #complete: boolean;
  #blocks: Block[] = [];
  #prose = "";
  #thinking: string[] = [];

  constructor(text: string, complete: boolean) {
    this.#cursor = new Cursor(text);
    this.#complete = complete;
  }

  scan(): Scanned {
    const cursor = this.#cursor;
    for (let next = cursor.peek(LANDMARK); next; next = cursor.peek(LANDMARK)) {
      this.#prose += cursor.text.slice(cursor.at, next.index);
      cursor.at = next.index;
      if (!this.#takeThinking(next[0])) this.#takeBlock(next[0]);
    }
    const rest = this.#prose + cursor.text.slice(cursor.at);
    return { blocks: this.#blocks, rest, thinking: this.#thinking.join("\n").trim() };
  }

  /** Within a sentence, a tag is only being talked about. */
  #midSentence(): boolean {
    const { text, at } = this.#cursor;
    return /[\p{L}\p{N},:]["'(]? ["'(]?$|["'(]$/u.test(text.slice(Math.max(0, at - 4), at));
  }

  #takeThinking(landmark: string): boolean {
    const cursor = this.#cursor;
    if (landmark[0] !== "<" && landmark[0] !== "[") return false;
    if (this.#midSentence()) return false;
    if (cursor.take(CONTROL)) return true;
    if (cursor.take(THINK)) {
      this.#thinking.push(cursor.until(END_THINK).passed);
      return true;
    }
    if (!landmark.match(END_THINK)) return false;
    // The template opened the thinking, so everything up to here was part of it.
    this.#thinking.push(this.#blocks.map(({ before, source }) => before + source).join("") + this.#prose);
    this.#blocks = [];
    this.#prose = "";
    cursor.at += landmark.length;
    return true;
  }

  #takeBlock(landmark: string): void {
    const cursor = this.#cursor;
    const start = cursor.at;
    const fence = cursor.take(FENCE);
    const found = fence ? readFence(cursor, fence) : cursor.take(QUOTATION) ? undefined : readCalls(cursor);
    if (cursor.at === start) cursor.at += landmark.length;
    const source = cursor.text.slice(start, cursor.at);
    if (found && cursor.leftOpen && !this.#complete) Object.assign(found, { calls: [], fault: CUT_OFF });
    cursor.leftOpen = false;
    if (!found) {
      this.#prose += source;
      return;
    }
    const last = this.#blocks.at(-1);
    if (last && !last.fault && !this.#prose.trim()) {
      for (const call of found.calls) last.calls.push(call);
      last.source += this.#prose + source;
      last.fault = found.fault;
      last.marked &&= found.marked;
    } else {
      this.#blocks.push({ before: this.#prose, source, ...found });
    }
    this.#prose = "";
  }
}

/** `complete` says that the model ended the text itself, so that a missing last bracket or tag is only sloppiness. */
export function scan(text: string, complete: boolean): Scanned {
  return new Scanner(text, complete).scan();
}
