import * as z from "zod";
import type { ToolResult } from "../../agent/tool.ts";
import { formatBytes } from "../../base/text.ts";

/** Characters that a structure may add around a short text, as in {"result": ...}. */
const WRAPPING = 20;

const text = z.string().optional().catch(undefined);
const payload = z.object({ text, uri: text, name: text, mimeType: text, data: text, blob: text });
const part = payload.extend({ type: text, resource: payload.optional().catch(undefined) });
const answer = z.object({
  content: z.array(part.catch({})).catch([]),
  structuredContent: z.unknown().optional(),
  resultType: text,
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
  const { content, structuredContent, resultType, isError } = answer.parse(result);
  if (resultType === "input_required")
    return { content: "The tool did not finish: it asks for input that satyrn cannot give.", failed: true };
  const parts = content.map(textOf);
  const structure = JSON.stringify(structuredContent) ?? "";
  // The text should repeat the structure, but may be a mere caption.
  if (structure && (parts.length === 0 || structure.length > 2 * parts.join().length + WRAPPING)) parts.push(structure);
  const said = parts.join("\n");
  return { content: said.trim() ? said : isError ? "[Failed, no output]" : "[Done, no output]", failed: isError };
}
