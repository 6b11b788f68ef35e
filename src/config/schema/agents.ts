import * as z from "zod";

/** Another command-line agent. Its words and variables may hold placeholders such as {model}: see docs/agents.md. */
const described = z.strictObject({
  command: z.array(z.string()).min(1),
  /** What follows the command for one unattended request. */
  unattended: z.array(z.string()).default(["{prompt}"]),
  env: z.record(z.string(), z.string()).default({}),
});

export type DescribedAgent = z.output<typeof described>;

export const agents = {
  agents: z.record(z.string().regex(/^\w[\w.-]*$/), described).default({}),
};
