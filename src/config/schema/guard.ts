import * as z from "zod";
import { slipFor } from "../../base/text.ts";
import { TOOLS } from "../choices.ts";
import { namesATool } from "./core.ts";

/** A tool's name, and in brackets the command, path or URL that it applies to. */
export const RULE = /^\s*([\w*.-]+)\s*(?:\((.+)\))?\s*$/s;

const TAKE_A_PATTERN = ["bash", "outside", "read", "write", "edit", "search", "fetch", "web_search", "lsp"];

/** A deny rule that can never match would protect nothing, without a word. */
function faultOf(text: string): string | undefined {
  const [, tool, pattern] = RULE.exec(text) ?? [];
  if (!tool) return 'Write a rule as tool or tool(pattern), such as "bash(git push *)".';
  const name = tool.toLowerCase();
  if (TAKE_A_PATTERN.includes(name)) return undefined;
  if (TOOLS.includes(name)) return pattern && `${name} takes no pattern. Write "${name}" alone.`;
  if (namesATool(name)) return undefined;
  const names = pattern ? TAKE_A_PATTERN : TOOLS;
  const near = slipFor(name, names);
  if (near) return `Did you mean "${near}${pattern ? `(${pattern})` : ""}"?`;
  return `Name one of ${names.join(", ")} or mcp__SERVER. A rule on a program looks like "bash(git push *)".`;
}

const rule = z.string().superRefine((text, context) => {
  const fault = faultOf(text);
  if (fault) context.addIssue(fault);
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
