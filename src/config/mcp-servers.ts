import { dirname } from "node:path";
import * as z from "zod";
import { messageOf, SatyrnError } from "../base/errors.ts";
import { readText } from "../base/files.ts";
import { env } from "./env.ts";
import { explainIssue } from "./mistakes.ts";
import { type McpServerSettings, mcpServer } from "./schema/extensions.ts";
import { projectFiles, type Settings } from "./settings.ts";

export interface McpEntry extends McpServerSettings {
  /** Where its command runs. */
  cwd: string;
  /** The transport, where a .mcp.json or an editor names one. */
  type?: string;
  /** Its values are final: an editor has filled them in. */
  literal?: boolean;
}

export type McpEntries = Record<string, McpEntry>;

// Other agents read the same file and keep keys of their own in it. They do not agree on the unit of `timeout`.
const { timeout: _, ...shared } = mcpServer.shape;
const mcpJson = z.object({
  mcpServers: z.record(
    z.string(),
    z.object({ ...shared, type: z.string().optional(), disabled: z.boolean().optional() }),
  ),
});

function readMcpJson(path: string): McpEntries {
  let data: unknown;
  try {
    data = JSON.parse(readText(path)?.trim() || "{}");
  } catch (cause) {
    throw new SatyrnError(`${path} is not valid JSON: ${messageOf(cause)}`, "Repair it or move it away.", { cause });
  }
  if (JSON.stringify(data) === "{}") return {};
  const { data: file, error } = mcpJson.safeParse(data);
  if (error) {
    const { keys, message, hint } = explainIssue(mcpJson, data, error.issues);
    if (keys.length > 1) throw new SatyrnError(`${path}: ${message}`, hint);
    throw new SatyrnError(`${path} lists no servers.`, 'Write them as {"mcpServers": {"NAME": {"command": "..."}}}.');
  }
  const entries = Object.entries(file.mcpServers).map(([name, { disabled, ...entry }]) => [
    name,
    { ...entry, ...(disabled && { enabled: false }), cwd: dirname(path) },
  ]);
  return Object.fromEntries(entries);
}

/** The servers of a trusted project's .mcp.json, and over them those of the settings. */
export function mcpEntries(folder: string, settings: Pick<Settings, "mcp">, trusted: boolean): McpEntries {
  const files = trusted ? projectFiles(folder, [".mcp.json"]) : [];
  const entries = new Map(files.flatMap((path) => Object.entries(readMcpJson(path))));
  for (const [name, own] of Object.entries(settings.mcp ?? {})) {
    // A table that names no server adjusts the one in .mcp.json, and means nothing in a project without it.
    const adjusted = entries.get(name);
    if (own.command || own.url) entries.set(name, { ...own, cwd: folder });
    else if (adjusted) entries.set(name, { ...adjusted, ...own });
  }
  return Object.fromEntries(entries);
}

/** Fills in each ${NAME} and ${NAME:-default} from the environment. */
export function withVariables(text: string): string {
  return text.replace(/\$\{(?:env:)?(\w+)(?::-([^}]*))?\}/g, (_, name: string, otherwise: string | undefined) => {
    const value = env[name] || (otherwise ?? env[name]);
    if (value === undefined) throw new SatyrnError(`the variable ${name} is not set`);
    return value;
  });
}
