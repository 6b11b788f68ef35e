// Revision 2026-07-28 of the protocol has no handshake, and the SDK does not speak it. Most servers speak both.
import { StreamableHTTPError } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { Transport, TransportSendOptions } from "@modelcontextprotocol/sdk/shared/transport.js";
import { type JSONRPCMessage, type JSONRPCRequest, LATEST_PROTOCOL_VERSION } from "@modelcontextprotocol/sdk/types.js";
import type { JsonSchema } from "../../model/types.ts";

const REVISION = "2026-07-28";
const META = "io.modelcontextprotocol/";

/** Passes everything through, unless the server refuses the handshake: then it stands in for that. */
export class EitherRevision implements Transport {
  onmessage?: Transport["onmessage"];
  onclose?: () => void;
  /** The handshake, while it is unanswered. */
  private hello: JSONRPCRequest | undefined;
  private refusal: JSONRPCMessage | undefined;
  /** What each request says of the client, to a server without a handshake. */
  private meta: object | undefined;

  constructor(private readonly inner: Transport) {}

  start(): Promise<void> {
    this.inner.onmessage = (message) => this.take(message);
    this.inner.onclose = () => this.onclose?.();
    return this.inner.start();
  }

  setProtocolVersion(version: string): void {
    if (!this.meta) this.inner.setProtocolVersion?.(version);
  }

  async send(message: JSONRPCMessage, options?: TransportSendOptions): Promise<void> {
    if (!("method" in message)) return this.inner.send(message, options);
    if (message.method === "initialize") return this.greet(message as JSONRPCRequest);
    if (!this.meta) return this.inner.send(message, options);
    if (message.method === "notifications/initialized") return;
    const params = { ...message.params, _meta: { ...message.params?._meta, ...this.meta } };
    return this.inner.send({ ...message, params }, options);
  }

  close(): Promise<void> {
    return this.inner.close();
  }

  private async greet(hello: JSONRPCRequest): Promise<void> {
    this.hello = hello;
    await this.inner.send(hello).catch((error) => {
      if (!(error instanceof StreamableHTTPError && error.code === 400)) throw error;
      return this.discover(hello);
    });
  }

  private discover({ id, params }: JSONRPCRequest): Promise<void> {
    this.meta = {
      [`${META}protocolVersion`]: REVISION,
      [`${META}clientInfo`]: params?.clientInfo,
      [`${META}clientCapabilities`]: {},
    };
    this.inner.setProtocolVersion?.(REVISION);
    return this.send({ jsonrpc: "2.0", id, method: "server/discover" });
  }

  private take(message: JSONRPCMessage): void {
    const { hello } = this;
    if (!hello || "method" in message || message.id !== hello.id) this.onmessage?.(message);
    else if ("error" in message && !this.meta) {
      this.refusal = message;
      this.discover(hello).catch(() => this.onmessage?.(message));
    } else {
      this.hello = undefined;
      this.onmessage?.(this.asGreeting(message));
    }
  }

  /** The answer that the SDK expects to its handshake. If discovery failed too, the first refusal says more. */
  private asGreeting(answer: JSONRPCMessage): JSONRPCMessage {
    if (!this.meta || !("result" in answer)) return this.refusal ?? answer;
    const serverInfo = { name: "", version: "" };
    return { ...answer, result: { ...answer.result, protocolVersion: LATEST_PROTOCOL_VERSION, serverInfo } };
  }
}

function headerValue(value: unknown): string {
  const text = String(value);
  const isPlain = /^[ -~]*$/.test(text) && text === text.trim() && !/^=\?base64\?.*\?=$/.test(text);
  return isPlain ? text : `=?base64?${Buffer.from(text).toString("base64")}?=`;
}

/** The arguments that a tool's schema wants repeated as headers. */
function mirrored(schema: JsonSchema | undefined, value: unknown): [string, string][] {
  if (value === undefined || value === null) return [];
  const name = schema?.["x-mcp-header"];
  if (typeof name === "string" && /^[\w!#$%&'*+.^`|~-]+$/.test(name))
    return [[`mcp-param-${name}`, headerValue(value)]];
  const given = value as Record<string, unknown>;
  return Object.entries(schema?.properties ?? {}).flatMap(([key, inner]) => mirrored(inner, given[key]));
}

/** The headers in which that revision repeats a request's body over HTTP. None for a request of another revision. */
export function routingHeaders(body: unknown, schemaOf: (tool: string) => JsonSchema | undefined): [string, string][] {
  const { method, params } = JSON.parse(typeof body === "string" ? body : "{}");
  if (!params?._meta?.[`${META}protocolVersion`]) return [];
  if (method !== "tools/call") return [["mcp-method", method]];
  return [
    ["mcp-method", method],
    ["mcp-name", headerValue(params.name)],
    ...mirrored(schemaOf(params.name), params.arguments),
  ];
}
