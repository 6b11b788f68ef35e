import type { RunContext, ToolResult } from "../../agent/tool.ts";
import { unlessAborted } from "../../base/abort.ts";
import { messageOf, SatyrnError } from "../../base/errors.ts";
import { clipped } from "../../base/text.ts";
import type { McpEntry } from "../../config/mcp-servers.ts";
import type { Connection, Definition } from "./connection.ts";
import { resultOf } from "./result.ts";

/** A configured server, through its starts, crashes and stops. */
export class McpServer {
  state: "off" | "starting" | "ready" | "failed" = "off";
  /** Why it failed. */
  fault: string | undefined;
  /** They are kept through a crash, since the next call starts the server again. */
  tools: Definition[] = [];
  private connection: Connection | undefined;
  private starting = Promise.resolve();
  private listing = Promise.resolve();
  private starts = 0;

  constructor(
    readonly name: string,
    readonly entry: McpEntry,
    private readonly onChange: (server: McpServer) => void = () => {},
  ) {}

  get instructions(): string | undefined {
    return this.connection?.instructions;
  }

  /** Starts it afresh. Never rejects: `state` tells how it went. */
  start(): Promise<void> {
    this.state = "starting";
    this.fault = undefined;
    this.starting = this.connect(++this.starts);
    return this.starting;
  }

  private async connect(start: number): Promise<void> {
    const [{ Connection }] = await Promise.all([import("./connection.ts"), this.connection?.close()]);
    if (start !== this.starts) return;
    this.connection = undefined;
    let connection: Connection | undefined;
    try {
      connection = this.connection = new Connection(this.entry, () => this.listAgain());
      const tools = await connection.open();
      if (start !== this.starts) return;
      [this.state, this.tools] = ["ready", tools];
    } catch (error) {
      if (start !== this.starts) return;
      [this.state, this.fault] = ["failed", connection?.explain(error) ?? messageOf(error)];
      void connection?.close();
    }
    this.onChange(this);
  }

  private listAgain(): void {
    this.listing = Promise.all([this.starting, this.listing]).then(async () => {
      const { connection } = this;
      const tools = await connection?.list().catch(() => undefined);
      if (!tools || !connection?.isOpen) return;
      this.tools = tools;
      this.onChange(this);
    });
  }

  async call(tool: string, args: object, context: RunContext, isRetry = false): Promise<ToolResult> {
    const { signal, onOutput } = context;
    if (this.state !== "starting" && !this.connection?.isOpen) void this.start();
    await unlessAborted(this.starting, signal);
    const { connection } = this;
    if (this.state !== "ready" || !connection)
      throw new SatyrnError(`The server ${this.name} did not start: ${this.fault}`);
    try {
      const result = await connection.call(tool, args, signal, (text) => onOutput(`${clipped(text, 200)}\n`));
      // The call may have brought new tools, which the model's next step will want.
      await unlessAborted(this.listing, signal);
      return resultOf(result);
    } catch (error) {
      signal.throwIfAborted();
      const [fault, hasExpired] = [connection.explain(error), connection.hasExpired(error)];
      if (!connection.survives(error)) {
        [this.state, this.fault] = ["failed", fault];
        await connection.close();
      }
      // Only a call that was turned away is sent again: any other may have had its effect.
      if (hasExpired && !isRetry) return this.call(tool, args, context, true);
      throw new SatyrnError(`The server ${this.name} failed: ${fault}`);
    }
  }

  async stop(): Promise<void> {
    this.starts++;
    [this.state, this.fault, this.tools] = ["off", undefined, []];
    this.onChange(this);
    await this.connection?.close();
  }
}
