import * as z from "zod";
import { MODES, PROVIDERS } from "../choices.ts";
import { core, oneOf } from "./core.ts";

/** People write one value without the brackets. */
const listOf = <Item extends z.ZodType>(item: Item) =>
  z.preprocess((value) => (Array.isArray(value) ? value : [value]), z.array(item)).optional();

const text = z.string().trim().min(1);

const server = {
  model: core.model,
  provider: oneOf(PROVIDERS).optional(),
  base_url: core.base_url,
  context: core.context,
  effort: core.effort,
};

/** A name alone is a model's. */
const reviewer = z.preprocess(
  (value) => (typeof value === "string" ? { model: value } : value),
  z.strictObject({ ...server, rubric: text.optional() }),
);

const route = z.strictObject({
  ...server,
  agent: text.optional(),
  mode: oneOf(MODES).optional(),
  dialect: core.dialect,
  verify: listOf(text),
  timeout: z.number().positive().optional(),
  reviewers: listOf(reviewer),
  approvals: z.int().min(1).optional(),
  fallbacks: listOf(text),
});

export type ReviewerSettings = z.output<typeof reviewer>;
export type RouteSettings = z.output<typeof route>;

export const routes = {
  routes: z.record(z.string(), route).default({}),
};
