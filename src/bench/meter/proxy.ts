import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { messageOf } from "../../base/errors.ts";
import { fetch } from "../../base/http.ts";
import { parseObject } from "../../base/json.ts";
import { type Api, apiOf, type Conditions, messagesOf, type RequestBody } from "./request.ts";

/** One request to the model, and its reply as it crossed the wire. */
export interface Exchange {
  api: Api;
  path: string;
  request: RequestBody;
  status?: number;
  reply: string;
  /** From the request to the first and the last byte of the reply. */
  firstMs?: number;
  totalMs: number;
  /** Whether the agent closed the connection before the reply had ended. */
  hungUp: boolean;
}

export interface Upstream {
  /** Ollama's root, or a URL that ends in /v1. */
  url: string;
  key?: string;
  /** Set on requests to the responses API that have none: Codex has no setting for it. */
  sampling: Conditions;
}

export interface Meter {
  /** Stands in for the upstream URL. */
  url: string;
  /** The exchanges since the last call, with any still open cut off. */
  take(): Promise<Exchange[]>;
  /** While set, requests to the model go here and are never answered. */
  intercept?: (exchange: Exchange) => void;
  /** Asks the model on the meter's own behalf. */
  ask(api: Api, path: string, request: RequestBody, signal: AbortSignal): Promise<Exchange>;
  close(): void;
}

const OWN_HEADERS = new Set([
  "host",
  "connection",
  "keep-alive",
  "expect",
  "content-length",
  "content-encoding",
  "accept-encoding",
  "transfer-encoding",
]);

function passedOn(headers: Iterable<[string, unknown]>): Record<string, string> {
  return Object.fromEntries(
    [...headers].flatMap(([name, value]) => (OWN_HEADERS.has(name) ? [] : [[name, `${value}`]])),
  );
}

function newExchange(api: Api, path: string, request: RequestBody): Exchange {
  return { api, path, request, reply: "", totalMs: 0, hungUp: false };
}

/** A loopback server that passes everything on unchanged, hang-ups included, and keeps what the model was asked. */
export async function openProxy(upstream: Upstream): Promise<Meter> {
  const target = new URL(upstream.url);
  const authorization = upstream.key ? { authorization: `Bearer ${upstream.key}` } : undefined;
  const open = new Map<ServerResponse, Promise<void>>();
  let exchanges: Exchange[] = [];

  async function relay(incoming: IncomingMessage, outgoing: ServerResponse): Promise<void> {
    const hangUp = new AbortController();
    outgoing.on("close", () => hangUp.abort());
    const path = incoming.url ?? "";
    // A page in a browser can reach loopback, and must not get to use the key.
    if (!path.startsWith("/") || incoming.headers.origin) return void outgoing.writeHead(403).end();
    let body = await buffer(incoming);
    const api = apiOf(path);
    let request = api && parseObject<RequestBody>(body.toString());
    if (request && api === "responses") {
      request = { ...upstream.sampling, ...request };
      body = Buffer.from(JSON.stringify(request));
    }
    const exchange = api && request && messagesOf(request).length > 0 ? newExchange(api, path, request) : undefined;
    if (exchange && proxy.intercept) return proxy.intercept(exchange);
    if (exchange) exchanges.push(exchange);
    const started = performance.now();
    const chunks: Uint8Array[] = [];
    try {
      const response = await fetch(target.origin + path, {
        method: incoming.method,
        headers: { ...passedOn(Object.entries(incoming.headers)), ...authorization },
        body: body.length > 0 ? body : undefined,
        redirect: "manual",
        signal: hangUp.signal,
      });
      outgoing.writeHead(response.status, passedOn(response.headers));
      if (exchange) exchange.status = response.status;
      for await (const chunk of response.body ?? []) {
        if (exchange) exchange.firstMs ??= performance.now() - started;
        chunks.push(chunk);
        outgoing.write(chunk);
      }
      outgoing.end();
    } catch (error) {
      if (!hangUp.signal.aborted) throw error;
      if (exchange) exchange.hungUp = true;
    } finally {
      if (exchange) exchange.totalMs = performance.now() - started;
      if (exchange) exchange.reply = Buffer.concat(chunks).toString();
    }
  }

  // No request deadline: a slow reply is not a fault.
  const server = createServer({ requestTimeout: 0, noDelay: true }, (incoming, outgoing) => {
    const fail = (error: unknown) => {
      if (outgoing.headersSent) outgoing.destroy();
      else outgoing.writeHead(502).end(JSON.stringify({ error: `${target.origin}: ${messageOf(error)}` }));
    };
    const relayed = relay(incoming, outgoing).catch(fail);
    open.set(
      outgoing,
      relayed.then(() => void open.delete(outgoing)),
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  const proxy: Meter = {
    url: origin + target.pathname.replace(/\/$/, ""),
    async take() {
      for (const outgoing of open.keys()) outgoing.destroy();
      await Promise.all(open.values());
      const taken = exchanges;
      exchanges = [];
      return taken;
    },
    async ask(api, path, request, signal) {
      const headers = { "content-type": "application/json", ...authorization };
      const body = JSON.stringify(request);
      const response = await fetch(target.origin + path, { method: "POST", headers, body, signal });
      return { ...newExchange(api, path, request), status: response.status, reply: await response.text() };
    },
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
  return proxy;
}
