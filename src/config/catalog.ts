import * as z from "zod";
import { DIALECTS, EFFORTS } from "./choices.ts";
import { configPath } from "./paths.ts";
import { readToml } from "./toml.ts";

/** A group of like layers that keep a cache. `size` is the mean of a head's key and value lengths. */
const attention = z.strictObject({ layers: z.int(), heads: z.int(), size: z.number(), window: z.int().optional() });

const shape = z.strictObject({
  bytes: z.int(),
  /** In billions; `active` are those that one token uses, in a mixture of experts. */
  parameters: z.number(),
  active: z.number().optional(),
  maxContext: z.int(),
  attention: z.array(attention).default([]),
  /** The recurrent layers' state, which does not grow with the window. */
  stateBytes: z.int().default(0),
});

/** How a publisher's safetensors become a model, and what the converter gets wrong about them. */
const convert = z.strictObject({
  quantize: z.string().optional(),
  template: z.string().optional(),
  stop: z.array(z.string()).optional(),
  config: z.record(z.string(), z.unknown()).optional(),
  architecture: z.string().optional(),
  metadata: z.record(z.string(), z.string()).optional(),
});

const sampling = z.record(z.string(), z.number());

const entry = z
  .strictObject({
    name: z.string(),
    aliases: z.array(z.string()).default([]),
    family: z.string(),
    summary: z.string(),
    licence: z.string(),
    rank: z.number().optional(),
    minOllama: z.string().optional(),
    dialect: z.enum(DIALECTS).default("native"),
    continues: z.boolean().default(false),
    /** Ollama's `think` value for each effort that the model has. */
    think: z.partialRecord(z.enum(EFFORTS), z.union([z.boolean(), z.string()])).default({}),
    sampling: sampling.default({}),
    thinkingSampling: sampling.optional(),
    embedding: z
      .strictObject({
        dimensions: z.int(),
        queryPrefix: z.string().default(""),
        documentPrefix: z.string().default(""),
      })
      .optional(),
    shape,
    convert: convert.optional(),
  })
  .transform((model) => ({ ...model, efforts: EFFORTS.filter((effort) => effort in model.think) }));

export type CatalogEntry = z.output<typeof entry>;
export type Shape = z.output<typeof shape>;
export type Conversion = z.output<typeof convert>;

let entries: CatalogEntry[] | undefined;

export function catalog(): readonly CatalogEntry[] {
  entries ??= readToml(configPath("models.toml"), z.object({ format: z.literal(1), models: z.array(entry) })).models;
  return entries;
}

/** The rows of `satyrn models`, least capable first. Their order is the same on every machine. */
export function rankedEntries(): CatalogEntry[] {
  return catalog()
    .filter((model) => model.rank !== undefined)
    .sort((a, b) => (a.rank ?? 0) - (b.rank ?? 0));
}

/** A name as Ollama compares it: without regard to case, and with the tag `latest` implied. */
export function nameKey(name: string): string {
  return name
    .trim()
    .toLowerCase()
    .replace(/:latest$/, "");
}

export function findEntry(name: string): CatalogEntry | undefined {
  return catalog().find((model) => [model.name, ...model.aliases].some((known) => nameKey(known) === nameKey(name)));
}

const FAMILIES = ["gpt-oss", "qwen", "gemma", "smollm"];

/** The family by which prompts are chosen: the catalog's, else what the name suggests. */
export function familyOf(name: string): string {
  return findEntry(name)?.family ?? FAMILIES.find((family) => name.toLowerCase().includes(family)) ?? "default";
}
