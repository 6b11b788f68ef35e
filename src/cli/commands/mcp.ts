import { unlessAborted } from "../../base/abort.ts";
import { EXIT, UsageError } from "../../base/errors.ts";
import { clipped, nearest, plural, printable, suggest } from "../../base/text.ts";
import { mcpEntries } from "../../config/mcp-servers.ts";
import { loadSettings, untrustedFiles } from "../../config/settings.ts";
import { isTrusted } from "../../config/trust.ts";
import { catalogOf, summaryOf } from "../../tools/mcp/catalog.ts";
import { McpServer } from "../../tools/mcp/server.ts";
import { interruption } from "../interrupt.ts";
import { examples, note, print, printJson } from "../output.ts";
import type { Define } from "../program.ts";

async function list(only: string | undefined, { json, trust }: { json?: boolean; trust?: boolean }): Promise<void> {
  const folder = process.cwd();
  const ignored = trust ? [] : untrustedFiles(folder);
  if (ignored.length > 0) note(`Until you run \`satyrn trust\`, nothing counts from: ${ignored.join(", ")}`);
  const entries = mcpEntries(folder, loadSettings({ folder, trust }), trust || isTrusted(folder));
  const names = Object.keys(entries);
  if (only !== undefined && !names.includes(only))
    throw new UsageError(
      `There is no MCP server "${only}".`,
      names.length > 0 || nearest(only, ["list"]) ? suggest(only, [...names, "list"]) : "None is configured.",
    );
  const servers = Object.entries(entries).flatMap(([name, entry]) =>
    (only ?? name) === name ? new McpServer(name, entry) : [],
  );
  try {
    const enabled = servers.filter(({ entry }) => entry.enabled !== false);
    await unlessAborted(Promise.all(enabled.map((server) => server.start())), interruption());
    const catalog = catalogOf(servers);
    const toolsOf = (server: McpServer) => catalog.filter((tool) => tool.server === server);
    if (servers.some(({ state }) => state === "failed")) process.exitCode = EXIT.failed;
    if (json) {
      const rows = servers.map((server) => ({
        name: server.name,
        transport: server.entry.url ? "http" : "stdio",
        state: server.state,
        error: server.fault,
        tools: toolsOf(server).map(({ spec }) => spec),
      }));
      printJson({ servers: rows });
      return;
    }
    const lines = servers.flatMap((server) => [
      `${clipped(server.name, 80)}: ${server.state === "ready" ? plural(server.tools.length, "tool") : server.state}${server.fault ? `: ${server.fault}` : ""}`,
      ...toolsOf(server).map((tool) => `  ${tool.spec.name}  ${summaryOf(tool)}`.trimEnd()),
    ]);
    print(
      printable(lines.join("\n")) ||
        "No MCP server is configured. Add one under [mcp.NAME] in the settings, or to .mcp.json.",
    );
  } finally {
    await Promise.all(servers.map((server) => server.stop()));
  }
}

export const define: Define = (command) => {
  command.addHelpText("after", examples("satyrn mcp list"));
  command
    .command("list", { isDefault: true })
    .description("start each server, and list its tools")
    .argument("[server]", "only this one")
    .option("--trust", "let this project's servers count, this once")
    .option("--json", "print JSON, with each tool's schema")
    .addHelpText("after", examples("satyrn mcp list", "satyrn mcp list tracker --json"))
    .action(list);
};
