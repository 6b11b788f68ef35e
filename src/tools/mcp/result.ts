import * as z from "zod";
import type { ToolResult } from "../../agent/tool.ts";
import { formatBytes } from "../../base/text.ts";

const text = z.string().optional().catch(undefined);
const payload = z.object({ text, uri: text, name: text, mimeType: text, data: text, blob: text });
const part = payload.extend({ type: text, resource: payload.optional().catch(undefined) });
const answer = z.object({
  content: z.array(part.catch({})).catch([]),
  structuredContent: z.unknown().optional(),
  isError: z.boolean().catch(false),
});

/** Text as it is, and anything else by its kind and size: in base64 one picture would fill the window. */
function textOf({ type = "content", resource, ...own }: z.output<typeof part>): string {
  const { text, uri, name, mimeType, data, blob } = resource ?? own;
  if (text !== undefined) return text;
  if (type === "resource_link") return `[link: ${[name, uri].filter(Boolean).join(" ")}]`;
  const bytes = data ?? blob;
  const facts = [uri, mimeType, bytes && formatBytes(Buffer.byteLength(bytes, "base64"))].filter(Boolean);
  return `[${[type, ...facts].join(", ")}: not shown]`;
}

export function resultOf(result: unknown): ToolResult {
  const { content, structuredContent, isError } = answer.parse(result);
  const parts = content.map(textOf);
  // A server that gives both repeats the structure as text.
  if (content.length === 0 && structuredContent !== undefined) parts.push(JSON.stringify(structuredContent));
  const said = parts.join("\n");
  return { content: said.trim() ? said : isError ? "[Failed, no output]" : "[Done, no output]", failed: isError };
}
