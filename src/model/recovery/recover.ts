import { isDeepStrictEqual } from "node:util";
import type { RawCall, Reply, ToolCall, ToolSpec } from "../types.ts";
import { findTool } from "./aliases.ts";
import { CUT_OFF } from "./cursor.ts";
import { describeFault, normalise } from "./normalise.ts";
import { endOfThinking, lostByServer, type Printed, sift } from "./printed.ts";
import { Refusal } from "./refusal.ts";
import { scan } from "./scan.ts";

export interface Recovered {
  /** The reply without its thinking and its calls. */
  text: string;
  thinking: string;
  /** Valid calls, to run in order. */
  calls: ToolCall[];
  /** How many of them did not arrive as they now stand. */
  repaired: number;
  /** What to tell the model about an attempt that cannot run. It can come beside other calls that can. */
  correction?: string;
}

const MOST_CALLS = 64;

/** Nine letters and digits, which is the only form that Mistral's templates accept. */
function newId(): string {
  return Array.from({ length: 9 }, () => Math.floor(Math.random() * 36).toString(36)).join("");
}

/** A server can close the arguments of a call that ran out of tokens, and then nothing shows where it was cut. */
function delivered({ calls, stop }: Reply, tools: readonly ToolSpec[]): Printed {
  const last = calls.at(-1);
  const harmless = /^(?:read|search)$/.test(findTool(last?.name ?? "", tools)?.name ?? "");
  const empty = typeof last?.arguments === "string" && !last.arguments.trim();
  const doubtful = empty ? stop !== "done" : stop === "length" && typeof last?.arguments !== "string" && !harmless;
  return doubtful ? { calls: calls.slice(0, -1), fault: CUT_OFF } : { calls };
}

function asSent({ arguments: given }: RawCall): unknown {
  try {
    return typeof given === "string" ? JSON.parse(given) : given;
  } catch {
    return given;
  }
}

function validate({ calls: raws, fault, unclear }: Printed, reply: Reply, tools: readonly ToolSpec[]) {
  const calls: ToolCall[] = [];
  const corrections = new Set(fault ? [describeFault(fault)] : []);
  if (unclear) corrections.add("The call in your text did not run. If you meant it, send it alone. Otherwise, answer.");
  let repaired = 0;
  for (const raw of raws.slice(0, MOST_CALLS * 16)) {
    try {
      const steps = normalise(raw, tools, reply.stop === "done");
      const previous = calls.slice(-steps.length).map(({ id, ...step }) => step);
      if (isDeepStrictEqual(previous, steps)) continue;
      if (calls.length + steps.length > MOST_CALLS) {
        corrections.add(`Only the first ${calls.length} calls ran. Send at most ${MOST_CALLS} at a time.`);
        break;
      }
      const intact = reply.calls.length > 0 && isDeepStrictEqual(steps, [{ name: raw.name, arguments: asSent(raw) }]);
      if (!intact) repaired += steps.length;
      for (const step of steps) {
        calls.push({ id: raw.id && calls.every(({ id }) => id !== raw.id) ? raw.id : newId(), ...step });
      }
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      corrections.add(error.message);
    }
  }
  const correction = [...corrections].slice(0, 3).join("\n");
  return { calls, repaired, ...(correction && { correction }) };
}

/** Finds the calls that a reply means, wherever and however it wrote them, and makes them fit the tools. */
export function recover(reply: Reply, tools: readonly ToolSpec[]): Recovered {
  const complete = reply.stop === "done";
  const scanned = scan(reply.text, complete);
  const printed = sift(scanned, tools, complete);
  const thinking = [reply.thinking, scanned.thinking].filter(Boolean).join("\n");
  const text = printed.text === reply.text ? reply.text : printed.text.trim();

  let found = reply.calls.length > 0 ? delivered(reply, tools) : printed;
  const nothing = () => found.calls.length === 0 && !found.fault && !found.unclear;
  if (nothing()) found = lostByServer(reply, tools);
  if (nothing() && complete && !text.trim()) found = endOfThinking(thinking, tools);
  return { text, thinking, ...validate(found, reply, tools) };
}
