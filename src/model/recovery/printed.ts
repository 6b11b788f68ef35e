import type { RawCall, Reply, ToolSpec } from "../types.ts";
import { findTool } from "./aliases.ts";
import { CUT_OFF, type Fault, GARBLED } from "./cursor.ts";
import { INVENTED_RESULT, intentOf } from "./intent.ts";
import { isFields, parseLiteral } from "./literal.ts";
import { toolFor } from "./normalise.ts";
import { type Block, type Scanned, scan } from "./scan.ts";

/** The calls that a model meant and the server did not deliver. */
export interface Printed {
  calls: RawCall[];
  fault?: Fault;
  /** A call did not run because it may have been a quotation. */
  unclear?: boolean;
}

/** No reply has more places worth weighing, and weighing them is the slow part. */
const MOST_BLOCKS = 256;
const FIRST_NAME = /(?:(?:name|tool)["']?\s*:\s*["']|call:|function=|^\[)([\w.-]+)/;

/** Outside call syntax, only a known tool's name tells a call from data. */
function namesTools({ marked, calls, fault, source }: Block, tools: readonly ToolSpec[]): boolean {
  if (marked) return true;
  if (calls.length > 0 || !fault) return calls.every(({ name }) => findTool(name, tools));
  const head = source.slice(0, 200);
  return (
    /arguments|parameters|call:|function=/.test(head) && Boolean(findTool(FIRST_NAME.exec(head)?.[1] ?? "", tools))
  );
}

/** The calls that are meant in a text, and the text without them. */
export function sift(
  { blocks, rest }: Scanned,
  tools: readonly ToolSpec[],
  complete: boolean,
): Printed & { text: string } {
  let calls: RawCall[] = [];
  let text = "";
  let fault: Fault | undefined;
  let readable = true;
  let quoted = false;
  let unclear = false;
  for (const [index, block] of blocks.entries()) {
    const following = blocks[index + 1]?.before ?? rest;
    const isCall = readable && index < MOST_BLOCKS && namesTools(block, tools);
    const intent: string = isCall ? intentOf(block, following, quoted) : "quoted";
    const meant = intent === "meant";
    unclear ||= intent === "unclear";
    quoted = !meant && (quoted || isCall);
    // Whatever follows an unreadable call may be the inside of it.
    if (block.fault && (meant || block.marked)) readable = false;
    // What would have followed plain JSON in a reply that broke off might have shown it to be an example.
    if (meant && !complete && !block.marked) fault = CUT_OFF;
    else if (meant) {
      calls = calls.concat(block.calls);
      fault = block.fault;
    }
    text += meant && !fault ? block.before : block.before + block.source;
    if (meant && INVENTED_RESULT.test(following)) return { calls, fault, text };
  }
  return { calls, fault, unclear, text: text + rest };
}

/** A call in the thinking counts only when the thinking ends with it, in call syntax. */
export function endOfThinking(thinking: string, tools: readonly ToolSpec[]): Printed {
  const { blocks, rest } = scan(thinking, true);
  const last = blocks.at(-1);
  return last?.marked && !rest.trim() ? sift({ blocks: [last], rest, thinking: "" }, tools, true) : { calls: [] };
}

/** A call that the server's parser gave up on: quoted in its error, or seen in the tokens that it held back. */
export function lostByServer({ stop, error = "", withheld }: Reply, tools: readonly ToolSpec[]): Printed {
  const raw = /raw='(.*)', err=/s.exec(error)?.[1] ?? /Failed to parse input at pos \d+: (.*)/s.exec(error)?.[1];
  for (const text of [raw, withheld]) {
    if (!text) continue;
    const found = sift(scan(text, false), tools, stop === "done" || stop === "malformed");
    if (found.calls.length > 0) return found;
  }
  // gpt-oss's parser quotes the arguments without the tool's name.
  const given = raw && parseLiteral(raw, true);
  const name = isFields(given) && toolFor(given, tools);
  if (name) return { calls: [{ name, arguments: given }] };
  if (stop === "malformed") return { calls: [], fault: given === CUT_OFF ? CUT_OFF : GARBLED };
  const begun = withheld && /[{<]/.test(withheld.replace(/<\/?think>|<\|\w+\|>/g, ""));
  return { calls: [], fault: begun ? (stop === "done" ? GARBLED : CUT_OFF) : undefined };
}
