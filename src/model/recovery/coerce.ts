import type { JsonSchema } from "../types.ts";
import { isFields, parseLiteral, textOf } from "./literal.ts";

export const MISFIT = Symbol("misfit");

function fits(value: unknown, type: string): boolean {
  if (type === "integer") return Number.isInteger(value);
  if (type === "array") return Array.isArray(value);
  if (type === "null") return value === null;
  return type === "object" ? isFields(value) : typeof value === type;
}

function convert(value: unknown, type: string): unknown {
  if (type === "string") return typeof value === "number" || typeof value === "boolean" ? textOf(value) : MISFIT;
  if (typeof value === "string") {
    const scalar = /^\s*(?:-?\d+(?:\.\d+)?|true|false|null|none)\s*$/i.test(value);
    const parsed = scalar || /^\s*[[{]/.test(value) ? parseLiteral(value, true) : MISFIT;
    if (fits(parsed, type)) return parsed;
  }
  if (type === "boolean" && (value === 0 || value === 1)) return value === 1;
  return type === "array" && value !== null && !/^\s*\[/.test(textOf(value)) ? [value] : MISFIT;
}

/** The types that a schema allows. None when it does not say, or says so in a way that only its server can check. */
export function typesOf(schema: JsonSchema): string[] {
  const choices = schema.anyOf ?? schema.oneOf;
  if (!Array.isArray(choices)) return [schema.type ?? []].flat();
  const each = choices.map(typesOf);
  return each.every((types) => types.length > 0) ? each.flat() : [];
}

function coerceInside(value: unknown, { items, properties, enum: allowed }: JsonSchema): unknown {
  if (Array.isArray(allowed) && typeof value === "string" && !allowed.includes(value)) {
    return allowed.find((choice) => textOf(choice).toLowerCase() === value.trim().toLowerCase()) ?? MISFIT;
  }
  if (Array.isArray(value) && items) {
    const list = value.map((item) => coerce(item, items));
    return list.includes(MISFIT) ? MISFIT : list;
  }
  if (!isFields(value) || !properties) return value;
  const entries = Object.entries(value).map(([key, inner]) => [key, coerce(inner, properties[key] ?? {})]);
  return entries.some(([, inner]) => inner === MISFIT) ? MISFIT : Object.fromEntries(entries);
}

/** The value in the type that the schema asks for, where that changes no meaning. Otherwise MISFIT. */
export function coerce(value: unknown, schema: JsonSchema): unknown {
  const types = typesOf(schema);
  if (types.length === 0 || types.some((type) => fits(value, type))) return coerceInside(value, schema);
  const converted = types.map((type) => convert(value, type)).find((result) => result !== MISFIT);
  return converted === undefined ? MISFIT : coerceInside(converted, schema);
}
