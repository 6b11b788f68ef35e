import type { RawCall } from "../../types.ts";
import { CUT_OFF, type Cursor, type Fault, GARBLED, isFault } from "../cursor.ts";
import { readValue } from "../literal.ts";
import type { Family } from "./family.ts";

const tag = (names: string) =>
  `<(?:\\w{1,12}:|｜DSML｜)?(?:${names})(?:=| name=)["']?([\\w.-]{1,99})["']?[^<>\\n]{0,40}>`;
const closing = (names: string) => `</(?:\\w{1,12}:|｜DSML｜)?(?:${names})>`;

const FUNCTION = tag("function|invoke");
const PARAMETER = tag("parameter|param");
const END_FUNCTION = closing("function|invoke|tool_call");
const END_PARAMETER = closing("parameter|param");
const NEXT_PARAMETER = new RegExp(`\\s*${PARAMETER}`, "y");
const STRAY_CLOSER = new RegExp(`\\s*${END_PARAMETER}`, "y");
const CLOSER = new RegExp(`\\s*${END_FUNCTION}`, "y");
const CLOSER_OR_CALL = new RegExp(`${END_PARAMETER}|${FUNCTION}`, "g");
const INNER_CALL = new RegExp(FUNCTION);
const ANY_SYNTAX = new RegExp(`${FUNCTION}|${END_FUNCTION}|${END_PARAMETER}`);

/** Values are not escaped, so a tag ends one only where more call syntax, or nothing, follows it. */
const END_VALUE = new RegExp(
  [
    `(?<closed>${END_PARAMETER})(?=\\s*(?:${PARAMETER}|${END_PARAMETER}|${END_FUNCTION}|${FUNCTION}|<tool_call>|$))`,
    `(?=${PARAMETER})`,
    `(?=${END_FUNCTION}\\s*(?:${END_FUNCTION}|${FUNCTION}|<tool_call>|$))`,
  ].join("|"),
  "g",
);

/** A value on lines of its own loses the two line ends that frame it, and keeps all other white space. */
function unframed(value: string, closed = true): string {
  if (/^\r?\n/.test(value)) return value.replace(/^\r?\n/, "").replace(/\r?\n[ \t]{0,8}$/, "");
  return closed ? value : value.trim();
}

/** Reads to the end of a value. A function's closing tag is part of it when the value's own is still to come. */
function readRaw(cursor: Cursor): { raw: string; closed: boolean; ended: boolean } {
  const from = cursor.at;
  for (;;) {
    const { match } = cursor.until(END_VALUE);
    const closed = Boolean(match?.groups?.closed);
    const later = !closed && cursor.peek(CLOSER) ? cursor.peek(CLOSER_OR_CALL) : null;
    if (later?.[0].startsWith("</")) cursor.at = later.index;
    else return { raw: cursor.text.slice(from, match?.index), closed, ended: Boolean(match) };
  }
}

/** Whether a value that lacks its closing tag could as well go on, or have ended sooner. */
function endsInDoubt(cursor: Cursor, key: string, raw: string): boolean {
  const next = cursor.peek(NEXT_PARAMETER)?.[1];
  const isFile = /content|new/.test(key);
  // After a blank line, prose cannot be told from more of a command.
  if (!next) return ANY_SYNTAX.test(raw) || (cursor.atEnd && !isFile && /\n\r?\n/.test(raw.trim()));
  const midLine = /^\r?\n/.test(raw) && !/\n[ \t]{0,8}$/.test(raw);
  return ANY_SYNTAX.test(raw) || midLine || (isFile && !/path|file|old/i.test(next));
}

function readParameters(cursor: Cursor): Record<string, string> | Fault {
  const given = new Map<string, string>();
  let closesTags = false;
  for (let key = cursor.take(NEXT_PARAMETER)?.[1]; key; key = cursor.take(NEXT_PARAMETER)?.[1]) {
    const { raw, closed, ended } = readRaw(cursor);
    // A model that closed its other tags did not choose to stop here.
    if (!ended && closesTags) return CUT_OFF;
    if (given.has(key) || INNER_CALL.test(raw) || (!closed && endsInDoubt(cursor, key, raw))) return GARBLED;
    // The closing tags came in the wrong order.
    if (/\n<\/function>\s{0,9}$/.test(raw) && !cursor.peek(/\s*<(?:\/function>|parameter)/y)) return GARBLED;
    given.set(key, unframed(raw, closed));
    closesTags ||= closed;
    cursor.leftOpen = !closed;
    while (cursor.take(STRAY_CLOSER));
  }
  if (!cursor.take(CLOSER) && cursor.peek(/\s*$/y)) cursor.leftOpen = true;
  return Object.fromEntries(given);
}

/** Qwen's `<function=read><parameter=path>`, the `<invoke name="read">` of others, and Llama's JSON in the same tag. */
export const xml: Family = {
  opener: new RegExp(`${FUNCTION}(?=\\s*(?:[<{]|$))`, "y"),
  marked: true,
  read(cursor, [, name = ""]) {
    if (cursor.peek(/\s*$/y)) return CUT_OFF;
    const given = cursor.peek(/\s*\{/y) ? readValue(cursor) : readParameters(cursor);
    return isFault(given) ? given : [{ name, arguments: given }];
  },
};

function readElements(cursor: Cursor): Record<string, string> | Fault {
  const given = new Map<string, string>();
  for (let key = cursor.take(/\s*<(\w{1,40})>/y)?.[1]; key; key = cursor.take(/\s*<(\w{1,40})>/y)?.[1]) {
    const { passed, match } = cursor.until(new RegExp(`</${key}>`, "g"));
    if (!match) return CUT_OFF;
    given.set(key, unframed(passed));
  }
  return Object.fromEntries(given);
}

/** `<read_file><path>a</path></read_file>`, which models learnt from other agents' prompts. */
export const elements: Family = {
  opener: /<(\w{1,40})>(?=\s*<(?:(?:file_?)?path|command|pattern)>)/y,
  marked: false,
  read(cursor, [, name = ""]): RawCall[] | Fault {
    const given = readElements(cursor);
    if (isFault(given)) return given;
    return cursor.take(/\s*<\/(\w+)>/y)?.[1] === name ? [{ name, arguments: given }] : [];
  },
};
