import type { RawCall } from "../../types.ts";
import { GARBLED, isFault } from "../cursor.ts";
import { endedEarly, type Fields, isFields, readValue } from "../literal.ts";
import type { Family } from "./family.ts";

const NAME_KEYS = ["name", "tool", "tool_name", "toolName", "function", "function_name", "recipient_name", "action"];
const ARGUMENT_KEYS = ["arguments", "parameters", "args", "params", "input", "tool_input", "tool_args", "action_input"];
const WRAPPER_KEYS = ["tool_calls", "tool_call", "function_call", "functionCall", "function", "tool_uses", "tool_use"];
const BOOKKEEPING = /^(id|type|index|role|(tool_)?call_id|thoughts?|reason(ing)?)$/;

/** `{name, arguments}` under any of the usual keys. */
export function envelope(fields: Fields): RawCall | undefined {
  const nameKey = NAME_KEYS.find((key) => typeof fields[key] === "string");
  const argumentKey = ARGUMENT_KEYS.find((key) => key in fields);
  return nameKey && argumentKey ? { name: String(fields[nameKey]), arguments: fields[argumentKey] } : undefined;
}

function callsIn(value: unknown, wrapped: boolean): RawCall[] {
  if (Array.isArray(value)) {
    const each = value.map((item) => callsIn(item, wrapped));
    return each.every((calls) => calls.length > 0) ? each.flat() : [];
  }
  if (!isFields(value)) return [];
  const keys = Object.keys(value).filter((key) => !BOOKKEEPING.test(key));
  const inner = WRAPPER_KEYS.find((key) => typeof value[key] === "object");
  // Beside anything else, a call is data: a log entry, a fixture or a tool's definition.
  if (inner) return keys.every((key) => key === inner || key === "content") ? callsIn(value[inner], wrapped) : [];
  const call = envelope(value);
  const hasFields = isFields(call?.arguments) || (typeof call?.arguments === "string" && /^\s*\{/.test(call.arguments));
  if (call) return wrapped || (keys.length === 2 && hasFields) ? [call] : [];

  // Arguments beside the name. Many ordinary files have a `name`, so that key counts only inside call syntax.
  const nameKey = NAME_KEYS.find((key) => typeof value[key] === "string" && (wrapped || /^(tool|function)/.test(key)));
  if (nameKey) {
    const { [nameKey]: name, ...given } = value;
    return [{ name: String(name), arguments: given }];
  }
  const [only = ""] = keys;
  return wrapped && keys.length === 1 && isFields(value[only]) ? [{ name: only, arguments: value[only] }] : [];
}

/** Bare or fenced JSON, and the JSON inside the tags of Hermes, Llama, Granite and older Mistral models. */
export const json: Family = {
  opener: /(?:\[\s*)?\{(?=\s*["'“]?\w{1,40}["'”]?\s*:)/y,
  marked: false,
  read(cursor, opener, wrapped) {
    cursor.at = opener.index;
    const value = readValue(cursor);
    if (isFault(value)) return value;
    const calls = callsIn(value, wrapped);
    return (calls.length > 0 && endedEarly(cursor)) || (calls.length === 0 && wrapped) ? GARBLED : calls;
  },
};
