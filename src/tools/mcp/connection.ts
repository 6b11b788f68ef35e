import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport, StreamableHTTPError } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { FetchLike } from "@modelcontextprotocol/sdk/shared/transport.js";
import {
  ErrorCode,
  McpError,
  type Result,
  ResultSchema,
  ToolListChangedNotificationSchema,
} from "@modelcontextprotocol/sdk/types.js";
import * as z from "zod";
import { version } from "../../../package.json";
import { atMost, inTime } from "../../base/abort.ts";
import { codeOf, messageOf, SatyrnError } from "../../base/errors.ts";
import { fetch } from "../../base/http.ts";
import { clipped } from "../../base/text.ts";
import { isSecretName } from "../../config/env.ts";
import { type McpEntry, withVariables } from "../../config/mcp-servers.ts";
import { addSecret, maskSecrets } from "../../guard/secrets.ts";
import { programAt, ServerProcess } from "../server-process.ts";
import { EitherRevision, routingHeaders } from "./stateless.ts";
import { StdioTransport } from "./stdio.ts";

const SILENCE_SECONDS = 60;
const MOST_TOOLS = 2000;

const definition = z.object({
  name: z.string().min(1),
  description: z.string().catch(""),
  inputSchema: z
    .looseObject({
      properties: z.record(z.string(), z.looseObject({}).catch({})).catch({}),
      required: z.array(z.string()).optional().catch(undefined),
    })
    .catch({ properties: {} }),
  // Such a tool runs only for a client that offers tasks.
  execution: z
    .object({
      taskSupport: z
        .string()
        .regex(/^(?!required$)/)
        .optional(),
    })
    .nullish(),
});

const page = z.object({ tools: z.array(z.unknown()), nextCursor: z.string().nullish() });

export type Definition = z.output<typeof definition>;

function transportFor(
  entry: McpEntry,
  tools: ReadonlyMap<string, Definition>,
): StdioTransport | StreamableHTTPClientTransport {
  const filled = entry.literal ? (text: string) => text : withVariables;
  const filledIn = (values: Record<string, string> = {}) => {
    const pairs = Object.entries(values).map(([name, value]) => [name, filled(value)] as const);
    for (const [name, value] of pairs) if (isSecretName(name)) addSecret(value.replace(/^(Bearer|Basic) /i, ""));
    return Object.fromEntries(pairs);
  };
  if (entry.type === "sse") throw new SatyrnError("it uses the old SSE transport; give its streamable HTTP address");
  if (Boolean(entry.command) === Boolean(entry.url)) throw new SatyrnError("it needs either a command or a url");
  if (entry.command) {
    const argv = [programAt(entry.cwd, filled(entry.command)), ...(entry.args ?? []).map(filled)];
    return new StdioTransport(new ServerProcess(argv, entry.cwd, filledIn(entry.env)));
  }
  const url = filled(entry.url ?? "");
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) throw new SatyrnError("its url is not an HTTP address");
  const requestInit = { headers: filledIn(entry.headers) };
  const routed: FetchLike = (address, init) => {
    const headers = [
      ...new Headers(init?.headers),
      ...routingHeaders(init?.body, (name) => tools.get(name)?.inputSchema),
    ];
    return (fetch as unknown as FetchLike)(address, { ...init, headers });
  };
  return new StreamableHTTPClientTransport(new URL(url), { requestInit, fetch: routed });
}

/** One session with one server. */
export class Connection {
  isOpen = true;
  private readonly client = new Client({ name: "satyrn", version });
  private readonly transport: ReturnType<typeof transportFor>;
  private readonly seconds: number;
  /** Every tool that it has listed, by name. */
  private readonly known = new Map<string, Definition>();
  private closed: Promise<void> | undefined;

  constructor(entry: McpEntry, onToolsChange: () => void) {
    this.seconds = entry.timeout ?? SILENCE_SECONDS;
    this.transport = transportFor(entry, this.known);
    this.client.setNotificationHandler(ToolListChangedNotificationSchema, onToolsChange);
    this.client.onclose = () => void this.close();
  }

  get instructions(): string | undefined {
    return this.client.getInstructions();
  }

  /** Shakes hands, and lists the tools. */
  open(): Promise<Definition[]> {
    const opening = this.client.connect(new EitherRevision(this.transport), { timeout: this.seconds * 1000 });
    return this.inTime(opening.then(() => this.pages()));
  }

  list(): Promise<Definition[]> {
    return this.inTime(this.pages());
  }

  /** The SDK's own listing gives up on all the tools when one of them is malformed. */
  private async pages(): Promise<Definition[]> {
    if (!this.client.getServerCapabilities()?.tools) return [];
    const tools = new Map<string, Definition>();
    const cursors = new Set<string | null | undefined>([null]);
    let cursor: string | null | undefined;
    while (!cursors.has(cursor) && tools.size < MOST_TOOLS) {
      cursors.add(cursor);
      const request = { method: "tools/list", params: { cursor: cursor ?? undefined } } as const;
      const listed = await this.client.request(request, page, { timeout: this.seconds * 1000 });
      for (const { data } of listed.tools.map((tool) => definition.safeParse(tool)))
        if (data) tools.set(data.name, data);
      cursor = listed.nextCursor;
    }
    for (const [name, tool] of tools) this.known.set(name, tool);
    return [...tools.values()].slice(0, MOST_TOOLS);
  }

  private inTime<T>(work: Promise<T>): Promise<T> {
    const late = () => new McpError(ErrorCode.RequestTimeout, "late");
    return inTime(this.seconds * 1000, work, late);
  }

  /** A call may take any time while the server reports progress. One that is given up is cancelled on the server. */
  async call(name: string, args: object, signal: AbortSignal, onProgress: (text: string) => void): Promise<Result> {
    // The SDK would cancel a call that ended long ago, whenever its signal aborts.
    const own = new AbortController();
    const abort = () => own.abort();
    signal.throwIfAborted();
    signal.addEventListener("abort", abort);
    try {
      return await this.client.request(
        { method: "tools/call", params: { name, arguments: { ...args } } },
        ResultSchema,
        {
          signal: own.signal,
          timeout: this.seconds * 1000,
          resetTimeoutOnProgress: true,
          onprogress: ({ message, progress, total }) =>
            onProgress(message ?? `${progress}${total ? ` of ${total}` : ""}`),
        },
      );
    } finally {
      signal.removeEventListener("abort", abort);
    }
  }

  /** Whether the server turned a request away because it has forgotten the session. The protocol says 404; many say 400. */
  hasExpired(error: unknown): boolean {
    return (
      error instanceof StreamableHTTPError && [400, 404].includes(error.code ?? 0) && Boolean(this.transport.sessionId)
    );
  }

  /** Whether the server itself answered with this error, or merely took too long, so that the session still stands. */
  survives(error: unknown): boolean {
    return this.isOpen && error instanceof McpError;
  }

  explain(error: unknown): string {
    if (this.transport instanceof StdioTransport && this.transport.fault) return this.transport.fault;
    if (error instanceof McpError && error.code === ErrorCode.RequestTimeout)
      return `it gave no answer in ${this.seconds} s`;
    if (error instanceof StreamableHTTPError && (error.code ?? 0) >= 400)
      return `it answered HTTP ${error.code}${error.code === 401 || error.code === 403 ? "; check the key in its headers" : ""}`;
    if (error instanceof z.core.$ZodError) return "its answer does not follow the protocol";
    const code = codeOf(error);
    return code ? `it cannot be reached (${code})` : clipped(maskSecrets(messageOf(error)), 500);
  }

  close(): Promise<void> {
    this.isOpen = false;
    this.closed ??= Promise.resolve().then(async () => {
      if (this.transport instanceof StreamableHTTPClientTransport) await atMost(500, this.transport.terminateSession());
      await this.transport.close();
    });
    return this.closed;
  }
}
