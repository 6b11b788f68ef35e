import { deserializeMessage, serializeMessage } from "@modelcontextprotocol/sdk/shared/stdio.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import type { JSONRPCMessage } from "@modelcontextprotocol/sdk/types.js";
import { formatBytes } from "../../base/text.ts";
import type { ServerProcess } from "../server-process.ts";

const LONGEST_MESSAGE = 32_000_000;

/** The SDK's own transport would leave a server's children behind, and the server itself if satyrn were killed. */
export class StdioTransport implements Transport {
  onmessage?: Transport["onmessage"];
  onclose?: () => void;
  sessionId?: string;
  /** Why the server is gone. */
  fault: string | undefined;
  private line = "";

  constructor(private readonly server: ServerProcess) {}

  async start(): Promise<void> {
    this.server.child.stdout.setEncoding("utf8").on("data", (text: string) => this.take(text));
    void this.server.ended.then((how) => {
      this.fault ??= how;
      this.onclose?.();
    });
  }

  private take(text: string): void {
    const lines = text.split("\n");
    lines[0] = this.line + lines[0];
    this.line = lines.pop() ?? "";
    for (const line of lines.filter((each) => each.includes('"jsonrpc"'))) {
      try {
        this.onmessage?.(deserializeMessage(line.slice(line.indexOf("{"))));
      } catch {
        // Servers print banners and logs among their messages, although the protocol forbids it.
      }
    }
    if (this.line.length <= LONGEST_MESSAGE) return;
    this.fault = `it sent a message of over ${formatBytes(LONGEST_MESSAGE)}`;
    this.server.child.stdout.destroy();
    void this.close();
  }

  async send(message: JSONRPCMessage): Promise<void> {
    this.server.child.stdin.write(serializeMessage(message));
  }

  close(): Promise<void> {
    return this.server.stop();
  }
}
