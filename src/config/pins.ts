import { join } from "node:path";
import * as z from "zod";
import { packageRoot } from "./paths.ts";
import { readToml } from "./toml.ts";

export const PLATFORM = `${process.platform}-${process.arch}`;

export const sha256 = z.string().regex(/^[0-9a-f]{64}$/, "a SHA-256 is 64 lower-case hexadecimal digits");

/** Files published at `<url>/v<version>/<name>`, by platform. */
export const release = z.object({
  version: z.string(),
  url: z.url(),
  files: z.record(z.string(), z.object({ name: z.string(), sha256, bytes: z.int().optional() })),
});

const condaBuild = z.object({ version: z.string(), build: z.string(), sha256 });

const schema = z.object({
  port: z.int(),
  ollama: release.extend({ conda: z.record(z.string(), condaBuild).default({}) }),
  node: release,
});

export type Release = z.output<typeof release>;

/** The tables of pins.toml that `tables` describes. Models and agents bring their own. */
export function readPins<Schema extends z.ZodType>(tables: Schema): z.output<Schema> {
  return readToml(join(packageRoot, "pins.toml"), tables);
}

export function pins(): z.output<typeof schema> {
  return readPins(schema);
}
