import * as z from "zod";
import { nearest } from "../../base/text.ts";

/** A tool's name, and in brackets the command, path or URL that it applies to. */
export const RULE = /^\s*([\w*.-]+)\s*(?:\((.+)\))?\s*$/s;

const TOOLS = ["bash", "outside", "read", "write", "edit", "search", "fetch"];

// A deny rule that names no tool would protect nothing, without a word.
const rule = z.string().superRefine((text, context) => {
  const [, tool, pattern] = RULE.exec(text) ?? [];
  const near = tool && pattern && !TOOLS.includes(tool.toLowerCase()) && nearest(tool, TOOLS);
  if (!tool) context.addIssue('Write a rule as tool or tool(pattern), such as "bash(git push *)".');
  else if (near) context.addIssue(`Did you mean "${near}(${pattern})"?`);
});

const rules = z.array(rule).default([]);
const paths = z.array(z.string().min(1)).default([]);

export const guard = {
  permissions: z.strictObject({ deny: rules, ask: rules, allow: rules }).prefault({}),
  sandbox: z
    .strictObject({
      enabled: z.boolean().default(true),
      network: z.boolean().default(false),
      writable: paths,
      readable: paths,
    })
    .prefault({}),
};
