import * as z from "zod";
import { DIALECTS, EFFORTS, MODES, PROVIDERS, parseTokens } from "../choices.ts";

const windowSize = z.preprocess(
  (value) => (typeof value === "string" ? (parseTokens(value) ?? value) : value),
  z.int().min(512),
);

/** One of `choices`, in any case, as the flags take it. */
export const oneOf = <const Choices extends readonly string[]>(choices: Choices) =>
  z.preprocess((value) => (typeof value === "string" ? value.toLowerCase() : value), z.enum(choices));

/** The settings that `code` also takes as flags, and as SATYRN_<NAME> in the environment. */
export const core = {
  model: z.string().optional(),
  context: windowSize.optional(),
  provider: oneOf(PROVIDERS).default("ollama"),
  base_url: z.url({ protocol: /^https?$/ }).optional(),
  agent: z.string().default("satyrn"),
  mode: oneOf(MODES).default("auto"),
  effort: oneOf(EFFORTS).optional(),
  dialect: oneOf(DIALECTS).optional(),
  verify: z.string().optional(),
};
