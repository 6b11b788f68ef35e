import * as z from "zod";

const rules = z.array(z.string()).default([]);

export const guard = {
  permissions: z.strictObject({ deny: rules, ask: rules, allow: rules }).prefault({}),
};
