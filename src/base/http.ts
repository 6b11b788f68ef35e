import { isIP } from "node:net";
import type { Dispatcher, RequestInit, Response } from "undici";

export type { Response };

export function isLoopback(url: string | URL): boolean {
  const host = new URL(url).hostname;
  return host === "localhost" || host === "[::1]" || (isIP(host) === 4 && host.startsWith("127."));
}

let shared: Promise<Dispatcher> | undefined;

/** Follows the proxy variables except for loopback. It has no header or body deadline: a slow reply is not a fault. */
export function dispatcher(): Promise<Dispatcher> {
  shared ??= import("undici").then(({ Agent, EnvHttpProxyAgent }) => {
    const patient = { headersTimeout: 0, bodyTimeout: 0 };
    const direct = new Agent(patient);
    return new EnvHttpProxyAgent(patient).compose(
      (proxied) => (options, handler) =>
        isLoopback(options.origin ?? "") ? direct.dispatch(options, handler) : proxied(options, handler),
    );
  });
  return shared;
}

export async function fetch(url: string | URL, init: RequestInit = {}): Promise<Response> {
  return (await import("undici")).fetch(url, { dispatcher: await dispatcher(), ...init });
}
