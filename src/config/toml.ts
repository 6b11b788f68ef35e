import { parse, stringify, TomlError } from "smol-toml";
import type * as z from "zod";
import { SatyrnError } from "../base/errors.ts";
import { readText } from "../base/files.ts";

export { stringify as toToml };

/** A TOML file checked against `schema`; a missing file counts as empty. */
export function readToml<Schema extends z.ZodType>(path: string, schema: Schema): z.output<Schema> {
  let table: unknown;
  try {
    table = parse(readText(path) ?? "");
  } catch (cause) {
    if (!(cause instanceof TomlError)) throw cause;
    throw new SatyrnError(`${path}:${cause.line}: ${cause.message.split("\n")[0]}`, "Correct that line.", { cause });
  }
  const result = schema.safeParse(table);
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  throw new SatyrnError(`${path}: ${issue?.path.join(".")}: ${issue?.message}`, "Correct that value.");
}
