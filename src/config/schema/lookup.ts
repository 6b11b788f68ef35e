import * as z from "zod";
import { PROVIDERS } from "../choices.ts";
import { core, oneOf, webAddress } from "./core.ts";

/** Where embeddings come from. What is left out stays as it was when the index was last built. */
const embedder = z.strictObject({
  model: core.model,
  provider: oneOf(PROVIDERS).optional(),
  base_url: core.base_url,
});

const host = z
  .string()
  .regex(/^(?:[\p{L}\d_.-]+|\[[\da-f:.]+\])(?::\d+)?$/iu, 'Give a host such as "wiki.corp" or "localhost:3000".');

const web = z.strictObject({
  enabled: z.boolean().default(false),
  searxng: webAddress.optional(),
  private_hosts: z.array(host).default([]),
  timeout: z.number().positive().max(3600).default(30),
});

export type EmbedderSettings = z.output<typeof embedder>;
export type WebSettings = z.output<typeof web>;

export const lookup = { index: embedder.prefault({}), web: web.prefault({}) };
