import * as z from "zod";
import { DIALECTS, EFFORTS, MODES, PROVIDERS, parseTokens } from "../choices.ts";

export const windowSize = z.preprocess(
  (value) => (typeof value === "string" ? (parseTokens(value) ?? value) : value),
  z.int().min(512),
);

/** The settings that `code` also takes as flags, and as SATYRN_<NAME> in the environment. */
export const core = {
  model: z.string().optional(),
  context: windowSize.optional(),
  provider: z.enum(PROVIDERS).default("ollama"),
  base_url: z.url({ protocol: /^https?$/ }).optional(),
  agent: z.string().default("satyrn"),
  mode: z.enum(MODES).default("auto"),
  effort: z.enum(EFFORTS).optional(),
  dialect: z.enum(DIALECTS).optional(),
  verify: z.string().optional(),
};
