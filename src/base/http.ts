import type { LookupAddress } from "node:dns";
import type { IncomingHttpHeaders } from "node:http";
import { isIP, type LookupFunction } from "node:net";
import type { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import type { Dispatcher, RequestInit, Response } from "undici";

export type { Response };

export function isLoopback(url: string | URL): boolean {
  const host = new URL(url).hostname;
  return host === "localhost" || host === "[::1]" || (isIP(host) === 4 && host.startsWith("127."));
}

// A CommonJS package that is bundled into a chunk of its own has only a default export.
const undici = async () => (await import("undici")).default as unknown as typeof import("undici");

let shared: Promise<Dispatcher> | undefined;

/** Follows the proxy variables except for loopback. It has no header or body deadline: a slow reply is not a fault. */
export function dispatcher(): Promise<Dispatcher> {
  shared ??= undici().then(({ Agent, EnvHttpProxyAgent }) => {
    const patient = { headersTimeout: 0, bodyTimeout: 0 };
    const direct = new Agent(patient);
    return new EnvHttpProxyAgent(patient).compose(
      (proxied) => (options, handler) =>
        isLoopback(options.origin ?? "") ? direct.dispatch(options, handler) : proxied(options, handler),
    );
  });
  return shared;
}

/** For one host, connecting only to `addresses`, whatever its name resolves to by then. A proxy looks it up itself. */
export async function pinnedDispatcher(url: URL, addresses: LookupAddress[]): Promise<Dispatcher> {
  const { Agent, EnvHttpProxyAgent } = await undici();
  const lookup: LookupFunction = (_name, _options, found) => process.nextTick(found, null, addresses);
  // Choosing the family makes Node ask for the whole list, and try each.
  const options = { connect: { lookup, autoSelectFamily: true } };
  return isLoopback(url) ? new Agent(options) : new EnvHttpProxyAgent(options);
}

export async function fetch(url: string | URL, init: RequestInit = {}): Promise<Response> {
  return (await undici()).fetch(url, { dispatcher: await dispatcher(), ...init });
}

export interface Outgoing {
  /** POST when there is `json`, otherwise GET. */
  method?: "GET" | "POST" | "DELETE" | "HEAD";
  headers?: Record<string, string>;
  json?: unknown;
  signal?: AbortSignal;
}

export interface Answer {
  status: number;
  headers: IncomingHttpHeaders;
  /** Read it to its end, or destroy it. */
  body: Readable;
}

/**
 * One request, with no deadline and no following of redirects. Plain loopback needs no proxy, so it goes through
 * node:http, which spares a short command the time and memory that loading undici takes.
 */
export async function send(url: string | URL, { json, signal, ...outgoing }: Outgoing = {}): Promise<Answer> {
  const body = json === undefined ? undefined : JSON.stringify(json);
  const method = outgoing.method ?? (body ? "POST" : "GET");
  const content = body && { "content-type": "application/json", "content-length": `${Buffer.byteLength(body)}` };
  const headers = { ...content, ...outgoing.headers };

  if (new URL(url).protocol === "http:" && isLoopback(url)) {
    const { request } = await import("node:http");
    return new Promise((resolve, reject) => {
      request(url, { method, headers, signal, agent: false }, (response) =>
        resolve({ status: response.statusCode ?? 0, headers: response.headers, body: response }),
      )
        .on("error", reject)
        .end(body);
    });
  }
  const { request } = await undici();
  const response = await request(url, { method, headers, body, signal, dispatcher: await dispatcher() });
  // Destroying an unread body raises an error on it, which must not end the process.
  response.body.on("error", () => {});
  return { status: response.statusCode, headers: response.headers, body: response.body };
}

/** The body of a successful answer, or undefined when it failed or is not JSON. */
export async function readJson<T>(answer: Answer): Promise<T | undefined> {
  const body = await text(answer.body);
  try {
    return answer.status < 300 ? JSON.parse(body) : undefined;
  } catch {
    return undefined;
  }
}
