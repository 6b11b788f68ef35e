import * as z from "zod";
import { suggest } from "../../base/text.ts";
import { TOOLS } from "../choices.ts";
import { namesATool } from "./core.ts";

const text = z.string().trim().min(1);
const variables = z.record(
  z.string(),
  z.preprocess((value) => (typeof value === "number" || typeof value === "boolean" ? `${value}` : value), z.string()),
);
const seconds = z.number().positive().max(86_400);

/** How a server is started, and how long it may stay silent. */
const server = {
  enabled: z.boolean().optional(),
  command: text.optional(),
  args: z.array(z.string()).optional(),
  env: variables.optional(),
  timeout: seconds.optional(),
};

export const mcpServer = z.strictObject({ ...server, url: text.optional(), headers: variables.optional() });

const languageServer = z.strictObject({
  ...server,
  extensions: z.array(text.transform((ending) => ending.replace(/^\*?\.?/, ".").toLowerCase())).optional(),
  language: text.optional(),
  sandbox: z.boolean().optional(),
  initialization: z.record(z.string(), z.unknown()).optional(),
  settings: z.record(z.string(), z.unknown()).optional(),
});

const hook = z.strictObject({ command: text, timeout: seconds.optional() });

const toolName = text
  .regex(/^[\w*-]+$/, 'Give each name by itself, such as ["write", "bash", "mcp__*"].')
  .refine(namesATool, { error: ({ input }) => suggest(String(input), TOOLS) });
const toolHooks = z.array(hook.extend({ tools: z.array(toolName).min(1).optional() })).default([]);

export type McpServerSettings = z.output<typeof mcpServer>;
export type LanguageServerSettings = z.output<typeof languageServer>;
export type HookSettings = z.output<typeof toolHooks>[number];

export const extensions = {
  mcp: z.record(z.string(), mcpServer).optional(),
  lsp: z.record(z.string().regex(/^\w[\w.-]*$/), languageServer).optional(),
  hooks: z
    .strictObject({ before_tool: toolHooks, after_tool: toolHooks, turn_end: z.array(hook).default([]) })
    .optional(),
};
