import type { McpServer } from "@agentclientprotocol/sdk";
import type { McpEntries, McpEntry } from "../../config/mcp-servers.ts";

const table = (pairs: readonly { name: string; value: string }[]) =>
  Object.fromEntries(pairs.map(({ name, value }) => [name, value]));

function entryOf(server: McpServer, cwd: string): McpEntry {
  if ("command" in server) return { cwd, command: server.command, args: server.args, env: table(server.env) };
  return "url" in server ? { cwd, type: server.type, url: server.url, headers: table(server.headers) } : { cwd };
}

/** The MCP servers that an editor passes, in the form of the settings. */
export function entriesOf(servers: readonly McpServer[], folder: string): McpEntries {
  return Object.fromEntries(servers.map((server) => [server.name, { ...entryOf(server, folder), literal: true }]));
}
