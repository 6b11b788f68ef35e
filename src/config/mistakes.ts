import type * as z from "zod";
import { suggest } from "../base/text.ts";

type Keys = readonly PropertyKey[];

const KINDS: Record<string, string> = {
  string: "text in quotes",
  number: "a number, without quotes",
  int: "a whole number",
  boolean: "true or false",
  array: "a list in square brackets",
  object: "a table",
  record: "a table",
};

/** What to do about a line that does not parse because of how it was copied or saved. */
export function copyingHint(text: string, line: number): string | undefined {
  const written = text.split("\n")[line - 1] ?? "";
  if (text.includes("\0")) return "Save the file as UTF-8.";
  if (/[^\S \t]/.test(written)) return "That line holds a no-break space, as copied text may. Type it again.";
  if (written.startsWith("```")) return "Remove the lines of backticks, which are Markdown.";
  if (/[“”‘’]/.test(written)) return 'Use straight quotes (") on that line.';
  return undefined;
}

export function valueAt(value: unknown, keys: Keys): unknown {
  return keys.reduce((inner, key) => (inner as Record<PropertyKey, unknown> | undefined)?.[key], value);
}

/** The names that `schema` allows in the table at `keys`. */
function namesAt(schema: z.core.$ZodType | undefined, keys: Keys): string[] {
  const definition = (schema as z.core.$ZodTypes | undefined)?._zod.def;
  if (!definition) return [];
  if ("innerType" in definition) return namesAt(definition.innerType, keys);
  const [key, ...rest] = keys;
  switch (definition.type) {
    case "object":
      return key === undefined ? Object.keys(definition.shape) : namesAt(definition.shape[String(key)], rest);
    case "array":
      return namesAt(definition.element, rest);
    case "record":
      return namesAt(definition.valueType, rest);
    case "pipe":
      return [definition.in, definition.out].flatMap((side) => namesAt(side, keys));
    case "union":
      return [...new Set(definition.options.flatMap((option) => namesAt(option, keys)))];
    default:
      return [];
  }
}

function unknownKeyHint(schema: z.ZodType, table: Keys, key: string): string {
  const names = namesAt(schema, table);
  if (table.length > 0 && namesAt(schema, []).includes(key)) return "Move that line above the first [table].";
  const home = names.find((name) => namesAt(schema, [...table, name]).includes(key));
  return home ? `Put it under [${[...table, home].join(".")}].` : suggest(key, names);
}

/** Puts into words the most telling of the issues that `schema` found in `data`; `keys` lead to its place. */
export function explainIssue(
  schema: z.ZodType,
  data: unknown,
  issues: readonly z.core.$ZodIssue[],
): { keys: Keys; message: string; hint: string } {
  // A mistyped key also shows as a missing one, and the mistyping is the cause.
  const issue = issues.find(({ code }) => code === "unrecognized_keys") ?? issues[0];
  const keys = issue?.path ?? [];
  if (issue?.code === "unrecognized_keys") {
    const key = issue.keys[0] ?? "";
    const message = `unknown key "${[...keys, key].join(".")}".`;
    return { keys: [...keys, key], message, hint: unknownKeyHint(schema, keys, key) };
  }
  const name = keys.filter((key) => typeof key === "string").join(".");
  const value = valueAt(data, keys);
  if (value === undefined)
    return { keys, message: `${name} is missing.`, hint: issue?.code === "custom" ? issue.message : "Add it." };
  const message = `${name} cannot be ${typeof value === "object" ? "that" : JSON.stringify(value)}.`;
  if (issue?.code === "invalid_value") return { keys, message, hint: suggest(String(value), issue.values.map(String)) };
  if (issue?.code === "too_small" && issue.message.startsWith("Too small"))
    return {
      keys,
      message,
      hint:
        issue.origin === "number"
          ? `Give ${issue.inclusive ? "at least" : "more than"} ${issue.minimum}.`
          : "Give it a value.",
    };
  if (issue?.code === "too_big" && issue.origin === "number")
    return { keys, message, hint: `Give at most ${issue.maximum}.` };
  const kind = issue?.code === "invalid_type" && !issue.message.startsWith("Give") ? KINDS[issue.expected] : undefined;
  return { keys, message, hint: kind ? `Give ${kind}.` : (issue?.message ?? "Correct that value.") };
}
