import { isDeepStrictEqual } from "node:util";
import type { Extension, SlashCommand, Tool } from "../../agent/tool.ts";
import { atMost } from "../../base/abort.ts";
import { SatyrnError } from "../../base/errors.ts";
import type { Progress } from "../../base/progress.ts";
import { codeSpan, estimateTokens, plural, suggest } from "../../base/text.ts";
import type { McpEntries } from "../../config/mcp-servers.ts";
import { catalogOf, isPortable, type Offered, shortList } from "./catalog.ts";
import { McpServer } from "./server.ts";
import { gatewayTool, serverTool } from "./tools.ts";

/** What the first request may spend on the servers' tools: this share of the window, up to so many tokens. */
const BUDGET = { share: 1 / 10, most: 450 };
/** How long anyone waits for a server to start. A slower one joins when it is ready. */
const WAIT_MS = { attended: 5_000, unattended: 30_000 };

export interface McpOptions {
  /** Reads the configuration as it is now. */
  entries(): McpEntries;
  window: number;
  attended: boolean;
  progress: Progress;
  signal?: AbortSignal;
}

class McpExtension implements Extension {
  tools: Tool[] = [];
  onToolsChange: (() => void) | undefined;
  private servers: McpServer[] = [];
  private catalog: Offered[] = [];
  /** The tools that are in the prefix. That is settled once, so that the model server's cache holds. */
  private listed = new Set<string>();
  /** The short list that the model has last been given. */
  private told = "";
  private isClosed = false;
  private readonly budget: number;

  readonly commands: SlashCommand[] = [
    { name: "mcp", description: "list MCP servers; reload, on or off [server]", run: (args) => this.command(args) },
  ];

  constructor(private readonly options: McpOptions) {
    this.budget = Math.min(options.window * BUDGET.share, BUDGET.most);
  }

  async open(): Promise<void> {
    await this.reload(undefined, this.options.signal);
    const specs = this.catalog.map(({ spec }) => spec);
    const enabled = this.servers.filter(({ state }) => state !== "off");
    const fits = estimateTokens(JSON.stringify(specs)) <= this.budget && specs.every(isPortable);
    const isSettled = enabled.every(({ state }) => state === "ready");
    this.listed = new Set(fits && isSettled ? specs.map(({ name }) => name) : ["mcp"]);
    this.refresh();
  }

  private refresh(): void {
    this.catalog = catalogOf(this.servers);
    this.tools = [
      gatewayTool(() => this.catalog, this.listed.has("mcp")),
      ...this.catalog.map((tool) => serverTool(tool, this.listed.has(tool.spec.name))),
    ];
    this.onToolsChange?.();
  }

  private get shortList(): string {
    const unlisted = this.catalog.filter(({ spec }) => !this.listed.has(spec.name));
    return unlisted.length > 0 ? `MCP tools:\n${shortList(unlisted, this.budget)}` : "";
  }

  get context(): string {
    this.told = this.shortList;
    return this.told;
  }

  /** Tells the model of tools that have come or gone since it was last told. */
  async attach(): Promise<string | undefined> {
    const [before, now] = [this.told, this.shortList];
    this.told = now;
    return now === before ? undefined : now || "The MCP tools named earlier are gone.";
  }

  private changed(server: McpServer): void {
    if (server.state === "failed")
      this.options.progress.note(`The MCP server ${server.name} did not start: ${server.fault}`);
    this.refresh();
  }

  private async start(servers: readonly McpServer[], signal?: AbortSignal): Promise<void> {
    const { attended, progress } = this.options;
    if (this.isClosed) return;
    await atMost(
      WAIT_MS[attended ? "attended" : "unattended"],
      Promise.all(servers.map((each) => each.start())),
      signal,
    );
    for (const { name, state } of servers)
      if (state === "starting") progress.note(`The MCP server ${name} is still starting.`);
  }

  /** Reads the configuration again and restarts the servers, or the one that is named. One that is off stays off. */
  private async reload(only?: string, signal?: AbortSignal): Promise<void> {
    const entries = Object.entries(this.options.entries());
    const old = this.servers;
    const isConcerned = (name: string) => only === undefined || name === only;
    const fresh = entries
      .filter(([name]) => isConcerned(name))
      .map(([name, entry]) => new McpServer(name, entry, (server) => this.changed(server)));
    if (only !== undefined && fresh.length === 0) this.find(only);
    const isWanted = ({ name, entry }: McpServer) => {
      const before = old.find((server) => server.name === name);
      return before && isDeepStrictEqual(before.entry, entry) ? before.state !== "off" : entry.enabled !== false;
    };
    const wanted = fresh.filter(isWanted);
    await Promise.all(old.filter(({ name }) => isConcerned(name)).map((server) => server.stop()));
    this.servers = [...old.filter(({ name }) => !isConcerned(name)), ...fresh];
    await this.start(wanted, signal);
  }

  private find(name: string): McpServer {
    const server = this.servers.find((each) => each.name === name);
    if (server) return server;
    throw new SatyrnError(
      `There is no MCP server "${name}".`,
      suggest(
        name,
        this.servers.map((each) => each.name),
      ),
    );
  }

  private async command(args: string): Promise<string> {
    const [, action = "list", name] = /^(\S+)\s*(.+)?$/s.exec(args.trim()) ?? [];
    const chosen = () => (name === undefined ? this.servers : [this.find(name)]);
    if (action === "reload") await this.reload(name);
    else if (action === "on") await this.start(chosen().filter(({ state }) => state !== "ready"));
    else if (action === "off") await Promise.all(chosen().map((server) => server.stop()));
    else if (action !== "list")
      throw new SatyrnError(`/mcp cannot "${action}".`, suggest(action, ["list", "reload", "on", "off"]));
    const lines = this.servers.map(({ name, state, fault, tools }) => {
      const detail = fault ?? (state === "ready" ? plural(tools.length, "tool") : "");
      return `- ${codeSpan(name)} ${state}${detail && `: ${fault ? codeSpan(detail) : detail}`}`;
    });
    return lines.join("\n") || "No MCP server is configured.";
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await Promise.all(this.servers.map((server) => server.stop()));
  }
}

export async function openMcp(options: McpOptions): Promise<Extension> {
  const extension = new McpExtension(options);
  await extension.open().catch(async (error) => {
    await extension.close();
    throw error;
  });
  return extension;
}
