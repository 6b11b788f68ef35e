import * as z from "zod";
import { DIALECTS, EFFORTS, MODES, PROVIDERS, parseTokens, TOOLS } from "../choices.ts";

const WINDOW_HINT = 'Give 512 tokens or more, such as 8192 or "32k".';

const windowSize = z.preprocess(
  (value) => (typeof value === "string" ? (parseTokens(value) ?? value) : value),
  z.int(WINDOW_HINT).min(512, WINDOW_HINT),
);

export const webAddress = z.url({ protocol: /^https?$/, error: "Give a URL that starts with http:// or https://." });

/** One of `choices`, in any case, as the flags take it. */
export const oneOf = <const Choices extends readonly string[]>(choices: Choices) =>
  z.preprocess((value) => (typeof value === "string" ? value.toLowerCase() : value), z.enum(choices));

/** Whether a rule or a hook that gives this name could ever apply. */
export const namesATool = (name: string) => /\*|^mcp__./i.test(name) || TOOLS.includes(name.toLowerCase());

/** The settings that `code` also takes as flags, and as SATYRN_<NAME> in the environment. */
export const core = {
  model: z.string().optional(),
  context: windowSize.optional(),
  provider: oneOf(PROVIDERS).default("ollama"),
  base_url: webAddress.optional(),
  agent: z.string().default("satyrn"),
  mode: oneOf(MODES).default("auto"),
  effort: oneOf(EFFORTS).optional(),
  dialect: oneOf(DIALECTS).optional(),
  verify: z.string().optional(),
};
