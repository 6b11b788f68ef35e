import type { JsonSchema, RawCall, ToolSpec } from "../types.ts";
import { bareName, findParameter, findTool, isCore, only } from "./aliases.ts";
import { coerce, MISFIT, typesOf } from "./coerce.ts";
import { CUT_OFF, type Fault, isFault } from "./cursor.ts";
import { envelope } from "./families/json.ts";
import { HABITS } from "./habits.ts";
import { type Fields, isFields, parseLiteral, textOf } from "./literal.ts";
import { isPatch, type Step } from "./patch.ts";
import { Refusal } from "./refusal.ts";

const PLACEHOLDER = /^(?:<[\w -]+>|\.{3}|…|)$/;
const MOST_NAMED = 20;

export function describeFault(fault: Fault): string {
  return fault === CUT_OFF
    ? "The call was cut off, so it did not run. Send it whole, and write a long file in smaller pieces."
    : "The call could not be read, so it did not run. Send it again with valid JSON arguments, and escape quotes inside strings.";
}

function signature({ name, parameters: { properties = {}, required = [] } }: ToolSpec): string {
  const names = Object.keys(properties).map((key) => (required.includes(key) ? key : `${key}?`));
  return `${name}(${names.join(", ")})`;
}

/** A lone text is the argument of a tool that needs only one. */
function fromText(text: string, tool: ToolSpec): Fields {
  if (tool.name === "edit" && isPatch(text)) return { input: text };
  const key = only(tool.parameters.required ?? []);
  if (key && isCore(tool) && !/[{}\n]/.test(text)) return { [key]: text };
  throw new Refusal(`The arguments must be a JSON object: ${signature(tool)}.`);
}

/** Arguments as an object, out of the strings, lists and envelopes that they get wrapped in. */
function unwrap(given: unknown, tool: ToolSpec, complete: boolean): Fields {
  if (given === undefined || given === null) return {};
  if (typeof given === "string") {
    if (!given.trim()) return {};
    if (!/^\s*(?:[{[]|```|"(?:\{|[^"]*"\s*$))/.test(given)) return fromText(complete ? given : "\n", tool);
    const parsed = parseLiteral(given, !complete);
    if (isFault(parsed)) throw new Refusal(describeFault(parsed));
    return unwrap(parsed, tool, complete);
  }
  if (Array.isArray(given) && given.length === 1 && isFields(given[0])) return unwrap(given[0], tool, complete);
  if (!isFields(given)) throw new Refusal(`The arguments must be a JSON object: ${signature(tool)}.`);
  if (!tool.parameters.properties || Object.keys(given).some((key) => findParameter(key, tool))) return given;
  const inner = envelope({ name: tool.name, ...given });
  const wraps = inner && findTool(inner.name, [tool]) && !isPatch(textOf(inner.arguments));
  return wraps ? unwrap(inner.arguments, tool, complete) : given;
}

/** Arguments under the tool's own names. The real name wins over an alias, and stray keys are dropped. */
function renamed(given: Fields, tool: ToolSpec): Map<string, unknown> {
  const { properties, additionalProperties, patternProperties } = tool.parameters;
  const takesAny = !properties || additionalProperties || patternProperties;
  const named = new Map<string, unknown>();
  for (const [key, value] of Object.entries(given)) {
    const name = findParameter(key, tool) ?? (takesAny ? key : undefined);
    if (name !== undefined && value !== undefined && (name === key || (named.get(name) ?? null) === null)) {
      named.set(name, value ?? named.get(name) ?? null);
    }
  }
  return named;
}

function coreValue(key: string, value: unknown): unknown {
  if (key === "content" && typeof value === "object" && value !== null) {
    const lines = Array.isArray(value) && value.some((item) => typeof item === "string");
    // A list of strings could be the file's lines or its JSON.
    return lines ? MISFIT : `${JSON.stringify(value, null, 2)}\n`;
  }
  if (typeof value !== "string" || (key !== "path" && key !== "command")) return value;
  const text = key === "path" ? value.trim() : value;
  return PLACEHOLDER.test(text.trim()) || (key === "path" && text.includes("\n")) ? undefined : text;
}

function expected(schema: JsonSchema): string {
  return Array.isArray(schema.enum) ? `one of ${schema.enum.join(", ")}` : `of type ${typesOf(schema).join(" or ")}`;
}

function fitted(given: Fields, tool: ToolSpec): Fields {
  const { properties = {}, required = [] } = tool.parameters;
  const named = renamed(given, tool);
  const kept = new Map<string, unknown>();
  for (const [key, sent] of named) {
    const schema = properties[key] ?? {};
    const value = isCore(tool) ? coreValue(key, sent) : sent;
    const coerced = value === undefined || value === MISFIT ? value : coerce(value, schema);
    const blank = value === null || (typeof value === "string" && /^(?:null|none|)$/i.test(value.trim()));
    if (coerced === undefined || (coerced === MISFIT && blank)) continue;
    if (coerced === MISFIT) throw new Refusal(`${tool.name} did not run: "${key}" must be ${expected(schema)}.`);
    kept.set(key, coerced);
  }
  const missing = required.filter((key) => !kept.has(key));
  if (missing.length > 0) {
    throw new Refusal(`${tool.name} did not run: it lacks ${missing.join(" and ")}. Call ${signature(tool)}.`);
  }
  const allStray = named.size === 0 && Object.keys(given).length > 0 && Object.keys(properties).length > 0;
  if (allStray) throw new Refusal(`${tool.name} did not run: its arguments are ${signature(tool)}.`);
  return Object.fromEntries(kept);
}

/** The one tool that takes these arguments, for a call whose name was lost. */
export function toolFor(given: Fields, tools: readonly ToolSpec[]): string | undefined {
  if (
    Object.values(given).some((value) => typeof value === "string" && value.startsWith("*** Begin Patch")) &&
    !given.path
  ) {
    return "apply_patch";
  }
  const keys = Object.keys(given).filter((key) => !/^(?:line_end|end_line|workdir|description)$/.test(key));
  const takers = tools.filter((tool) => {
    const names = keys.map((key) => findParameter(key, tool));
    return (
      keys.length > 0 &&
      !names.includes(undefined) &&
      (tool.parameters.required ?? []).every((key) => names.includes(key))
    );
  });
  const tool = only(takers) ?? only(takers.filter(({ parameters }) => parameters.required?.length));
  // The timeout of gpt-oss's own shell tool is in milliseconds.
  return tool && (tool.name === "bash" && "cmd" in given ? "exec" : tool.name);
}

/** GLM can drop the tag between the name and the first key, as in `bashcommand`, which leaves that key empty. */
function unstuck(call: RawCall, tools: readonly ToolSpec[]): RawCall {
  if (!isFields(call.arguments) || !("" in call.arguments)) return call;
  const tool = tools.find(
    (one) => call.name.startsWith(one.name) && findParameter(call.name.slice(one.name.length), one),
  );
  const { "": value, ...others } = call.arguments;
  return tool ? { name: tool.name, arguments: { [call.name.slice(tool.name.length)]: value, ...others } } : call;
}

function offered(name: string, tools: readonly ToolSpec[]): ToolSpec {
  const tool = findTool(name, tools);
  if (tool) return tool;
  // Servers and skills can bring hundreds.
  const own = tools.filter((one) => tools.length <= MOST_NAMED || !one.name.includes("__"));
  const names = own.map((one) => one.name).join(", ");
  throw new Refusal(`There is no tool "${bareName(name).slice(0, 60)}". The tools are: ${names}.`);
}

/** The valid calls that a raw one stands for. Throws a Refusal when there are none. */
export function normalise(raw: RawCall, tools: readonly ToolSpec[], complete: boolean): Step[] {
  let call = unstuck(raw, tools);
  if (!findTool(call.name, tools) && /^(?:tool_?call|tool|function|assistant|)$/.test(bareName(call.name))) {
    const given = typeof call.arguments === "string" ? parseLiteral(call.arguments, true) : call.arguments;
    call = (isFields(given) && envelope(given)) || call;
  }
  const tool = offered(call.name, tools);
  const given = unwrap(call.arguments, tool, complete);
  if (given.type === "object" && isFields(given.properties) && !tool.parameters.properties?.properties) {
    throw new Refusal(`That is the definition of ${tool.name}. Call ${signature(tool)} with values.`);
  }
  if (isCore(tool) && /^true$/i.test(textOf(given.dry_run ?? given.dryRun))) {
    throw new Refusal(`${tool.name} has no dry run, so it did not run.`);
  }
  const steps = HABITS.get(tool.name)?.(given, bareName(call.name).toLowerCase()) ?? [
    { name: tool.name, arguments: given },
  ];
  return steps.map((step) => ({ name: step.name, arguments: fitted(step.arguments, offered(step.name, tools)) }));
}
