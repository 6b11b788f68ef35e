import { dirname } from "node:path";
import { findNodeAtLocation, getNodeValue, type JSONPath, type Node, type ParseError, parseTree } from "jsonc-parser";
import * as z from "zod";
import { SatyrnError } from "../base/errors.ts";
import { lineAt, readAuthored } from "../base/files.ts";
import { slipFor } from "../base/text.ts";
import { env } from "./env.ts";
import { copyingHint, explainIssue, valueAt } from "./mistakes.ts";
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
const server = z.object({ ...shared, type: z.string().optional(), disabled: z.boolean().optional() });
const mcpJson = z.object({ mcpServers: z.record(z.string(), server) });

const FORM = 'Write it as {"mcpServers": {"NAME": {"command": "..."}}}.';

/** Editors allow comments and a last comma in such files. */
function parseJson(path: string, text: string): Node | undefined {
  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  if (!errors[0]) return tree;
  const line = lineAt(text, errors[0].offset);
  const hint = copyingHint(text, line) ?? "Check the commas, quotes and brackets there, and double any backslash.";
  throw new SatyrnError(`${path}:${line}: this is not valid JSON.`, hint);
}

function readMcpJson(path: string): McpEntries {
  const text = readAuthored(path);
  const tree = parseJson(path, text);
  if (!tree || tree.children?.length === 0) return {};
  const data = getNodeValue(tree);
  const mistake = (keys: readonly PropertyKey[], problem: string, hint: string) => {
    const offset = findNodeAtLocation(tree, keys as JSONPath)?.offset ?? 0;
    return new SatyrnError(`${path}:${lineAt(text, offset)}: ${problem}`, hint);
  };
  const refuseSlips = (keys: string[], known: string[]) => {
    const given = Object.keys(valueAt(data, keys) ?? {});
    for (const key of given) {
      const meant = slipFor(key, known);
      if (meant && !given.includes(meant))
        throw mistake([...keys, key], `unknown key "${[...keys, key].join(".")}".`, `Did you mean "${meant}"?`);
    }
  };
  refuseSlips([], ["mcpServers"]);
  const { data: file, error } = mcpJson.safeParse(data);
  if (error) {
    const { keys, message, hint } = explainIssue(mcpJson, data, error.issues);
    throw keys.length > 1 ? mistake(keys, message, hint) : mistake(keys, "it lists no servers.", FORM);
  }
  for (const name of Object.keys(file.mcpServers)) refuseSlips(["mcpServers", name], Object.keys(server.shape));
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
