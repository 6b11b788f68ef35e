import { timeLimit, unlessAborted } from "../../base/abort.ts";
import { codeOf, messageOf, SatyrnError } from "../../base/errors.ts";
import { fetch, pinnedDispatcher, type Response } from "../../base/http.ts";
import type { WebSettings } from "../../config/schema/lookup.ts";
import { checkedAddresses } from "./address.ts";

/** Counted after decompression. */
export const MOST_BYTES = 2_000_000;
const REDIRECTS = [301, 302, 303, 307, 308];
const TEXT_TYPE = /^$|^text\/|json|xml|javascript|yaml|toml|x-sh|octet-stream/;
const HEADERS = { "user-agent": "satyrn", accept: "text/markdown, text/html;q=0.9, text/*;q=0.8, */*;q=0.5" };

export interface Body {
  /** Without its parameters, and empty when the server gave none. */
  type: string;
  text: string;
  /** Whether there was more than `MOST_BYTES`. */
  cut: boolean;
}

/** Runs `work` under the time limit, and puts a failure to reach `host` into words. */
export async function reaching<T>(
  host: string,
  seconds: number,
  signal: AbortSignal,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const limited = timeLimit(seconds, signal);
  try {
    // Looking a name up cannot be cancelled.
    return await unlessAborted(work(limited), limited);
  } catch (cause) {
    signal.throwIfAborted();
    if (cause instanceof SatyrnError) throw cause;
    const why = limited.aborted
      ? `no full answer in ${seconds} s`
      : (codeOf(cause) ?? messageOf((cause as Error).cause ?? cause));
    throw new SatyrnError(`Could not reach ${host}: ${why}.`, undefined, { cause });
  }
}

/** By the byte order mark, the header or the page's own word, in that order. */
function decode(bytes: Buffer, contentType: string): string {
  const marked = { efbb: "utf-8", fffe: "utf-16le", feff: "utf-16be" }[bytes.toString("hex", 0, 2)];
  const stated =
    /charset=["']?([\w-]+)/i.exec(contentType) ??
    /<meta[^>]*charset=["']?([\w-]+)/i.exec(bytes.toString("latin1", 0, 2048));
  try {
    // Streaming leaves out a character that the size limit cut in two.
    return new TextDecoder(marked ?? stated?.[1]).decode(bytes, { stream: true });
  } catch {
    return bytes.toString();
  }
}

export async function readBody({ headers, body }: Response): Promise<Body> {
  const contentType = headers.get("content-type") ?? "";
  const type = contentType.replace(/;.*/, "").trim().toLowerCase();
  const notText = () => new SatyrnError(`That is not a page of text (${type.slice(0, 80) || "no type given"}).`);
  if (!TEXT_TYPE.test(type)) throw notText();
  const pieces: Uint8Array[] = [];
  let size = 0;
  for await (const piece of body ?? []) {
    pieces.push(piece);
    size += piece.length;
    if (size > MOST_BYTES) break;
  }
  const text = decode(Buffer.concat(pieces, Math.min(size, MOST_BYTES)), contentType);
  if (text.includes("\0")) throw notText();
  return { type, text, cut: size > MOST_BYTES };
}

/** One GET with no cookie or credential, to addresses that were checked. A redirect is returned, not followed. */
export function download(
  url: URL,
  settings: WebSettings,
  interrupt: AbortSignal,
): Promise<Body | { location: string }> {
  return reaching(url.host, settings.timeout, interrupt, async (signal) => {
    const dispatcher = await pinnedDispatcher(url, await checkedAddresses(url, settings.private_hosts));
    try {
      const response = await fetch(url, { dispatcher, signal, headers: HEADERS, redirect: "manual" });
      const location = response.headers.get("location");
      // A header is read as Latin-1, and servers send UTF-8.
      if (location && REDIRECTS.includes(response.status))
        return { location: Buffer.from(location, "latin1").toString() };
      if (!response.ok) throw new SatyrnError(`${url.host} answered HTTP ${response.status}.`);
      return await readBody(response);
    } finally {
      await dispatcher.destroy();
    }
  });
}
