import { createHash } from "node:crypto";
import { closeSync, existsSync, openSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { codeOf, messageOf, SatyrnError } from "../base/errors.ts";
import { type Answer, send } from "../base/http.ts";
import { requireDisk } from "./disk.ts";
import { feedHash } from "./hash.ts";
import type { Job } from "./job.ts";

/** A pinned download. */
export interface Artifact {
  name: string;
  /** Tried in order. */
  urls: readonly string[];
  sha256: string;
  bytes?: number;
}

/** No source sent a byte of the file, so another kind of source is worth a try. */
export class UnreachableError extends SatyrnError {}

/** A failure of one source. */
class SourceError extends Error {
  constructor(
    message: string,
    /** How often to ask again without getting further. */
    readonly retries: number,
  ) {
    super(message);
  }
}

const CONTACT_MS = 12_000;
/** A caching mirror may fetch all of a large file before it sends a byte. */
const PREPARE_MS = 600_000;
const STALL_MS = 30_000;
const RETRIES = 4;
const NETWORK_HINT = "Check the connection and HTTPS_PROXY, or set a mirror under [mirrors] in the settings.";
const CERTIFICATE_HINT = "If your network signs its own certificates, name its CA file in NODE_EXTRA_CA_CERTS.";

export function checksumError(name: string, expected: string, found: string, hint: string): SatyrnError {
  return new SatyrnError(
    `${name} has the wrong SHA-256, so it was not installed.\n  expected ${expected}\n  found    ${found}`,
    hint,
  );
}

/** The unfinished file, with the hash of what it holds so far. */
class Part {
  size = 0;
  private hash = createHash("sha256");

  constructor(readonly path: string) {}

  async resume(job: Job): Promise<void> {
    if (existsSync(this.path)) this.size = await feedHash(this.hash, this.path, job);
    else writeFileSync(this.path, "");
  }

  /** Appends until `body` ends or the file is longer than `limit`. */
  async append(body: AsyncIterable<Buffer>, limit: number, onGrowth: () => void): Promise<void> {
    const file = openSync(this.path, "a");
    try {
      for await (const chunk of body) {
        writeFileSync(file, chunk);
        this.hash.update(chunk);
        this.size += chunk.length;
        onGrowth();
        if (this.size > limit) return;
      }
    } finally {
      closeSync(file);
    }
  }

  clear(): void {
    writeFileSync(this.path, "");
    this.size = 0;
    this.hash = createHash("sha256");
  }

  get digest(): string {
    return this.hash.copy().digest("hex");
  }
}

async function get(address: string, from: number, signal: AbortSignal): Promise<Answer> {
  let url = new URL(address);
  for (let hops = 0; hops < 10; hops++) {
    const headers: Record<string, string> = { "user-agent": "satyrn", "accept-encoding": "identity" };
    if (from > 0) headers.range = `bytes=${from}-`;
    if (url.username) headers.authorization = `Basic ${btoa(decodeURIComponent(`${url.username}:${url.password}`))}`;
    const response = await send(url, { headers, signal });
    const { location } = response.headers;
    if (response.status < 300 || response.status >= 400 || typeof location !== "string") return response;
    response.body.destroy();
    url = new URL(location, url);
  }
  throw new SourceError("too many redirects", 0);
}

/** Whether a server that keeps a request waiting is there at all. Its front page tells, whatever the status. */
async function isAlive(url: string, signal: AbortSignal): Promise<boolean> {
  try {
    await sleep(CONTACT_MS / 2, undefined, { signal });
    (await send(new URL(url).origin, { method: "HEAD", signal })).body.destroy();
    return !signal.aborted;
  } catch {
    return false;
  }
}

/** One request for what `part` lacks. With `restOnly`, a server that would start again has nothing to add. */
async function transfer(url: string, artifact: Artifact, part: Part, restOnly: boolean, job: Job): Promise<void> {
  const [over, answered] = [new AbortController(), new AbortController()];
  let deadline: NodeJS.Timeout | undefined;
  const allow = (ms: number, failure: string, retries: number) => {
    clearTimeout(deadline);
    deadline = setTimeout(() => over.abort(new SourceError(`${failure} ${ms / 1000} s`, retries)), ms);
  };
  const signal = job.signal ? AbortSignal.any([job.signal, over.signal]) : over.signal;
  const aborted = new Promise<never>((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
  allow(CONTACT_MS, "no answer in", 0);
  void isAlive(url, answered.signal).then((alive) => {
    if (!alive) return;
    allow(PREPARE_MS, "no answer in", 0);
    job.progress?.note(`Waiting for ${new URL(url).host} to prepare ${artifact.name}`);
  });
  try {
    // The client notices an abort only once it has connected.
    const { status, headers, body } = await Promise.race([get(url, part.size, signal), aborted]).finally(() =>
      answered.abort(),
    );
    if (status === 416 || (restOnly && status !== 206)) return;
    if (status >= 300) throw new SourceError(`HTTP ${status}`, status >= 500 || status === 429 ? RETRIES - 1 : 0);
    if (String(headers["content-type"]).startsWith("text/html")) {
      throw new SatyrnError(
        `${new URL(url).host} sent a web page in place of ${artifact.name}.`,
        "The network or proxy may want you to log in. Do that in a browser, then run this again.",
      );
    }
    const start = status === 206 ? Number(/\d+/.exec(String(headers["content-range"]))?.[0]) : 0;
    if (start !== part.size) part.clear();
    if (start !== part.size) throw new SourceError("it sent the wrong part of the file", RETRIES);
    const total = artifact.bytes ?? (start + Number(headers["content-length"]) || undefined);
    requireDisk(dirname(part.path), (total ?? 0) - start, artifact.name);
    allow(STALL_MS, "nothing arrived for", 1);
    const bar = job.progress?.bytes(artifact.name, total);
    const onGrowth = () => {
      deadline?.refresh();
      bar?.update(part.size);
    };
    await part.append(body, artifact.bytes ?? Number.POSITIVE_INFINITY, onGrowth).finally(() => bar?.end());
  } finally {
    clearTimeout(deadline);
    over.abort();
  }
}

function asSourceError(error: unknown): SourceError {
  if (error instanceof SourceError) return error;
  const code = codeOf(error) ?? "";
  if (error instanceof SatyrnError || /^E(NOSPC|DQUOT|FBIG|ROFS|ACCES|IO)$/.test(code)) throw error;
  const broke = /^(ECONNRESET|EPIPE|UND_ERR_SOCKET|UND_ERR_RES_CONTENT_LENGTH_MISMATCH|HPE_.*)$/.test(code);
  return new SourceError(messageOf(error) || code, broke ? RETRIES : code === "ECONNREFUSED" ? 1 : 0);
}

/** Asks one source until the file is right or the source has no more. Returns the failure that ended it, if any. */
async function exhaust(url: string, artifact: Artifact, part: Part, job: Job): Promise<SourceError | undefined> {
  const from = part.size;
  let furthest = from;
  let restOnly = false;
  for (let fruitless = 0; ; ) {
    job.signal?.throwIfAborted();
    const failure = await transfer(url, artifact, part, restOnly, job).then(undefined, (error) => {
      job.signal?.throwIfAborted();
      return asSourceError(error);
    });
    if (part.digest === artifact.sha256) return undefined;
    fruitless = part.size > furthest ? 0 : fruitless + 1;
    furthest = Math.max(furthest, part.size);
    if (!failure) {
      // The stated length may have been too short, so ask for the rest before judging the file.
      if (fruitless > 0 || part.size >= (artifact.bytes ?? Number.POSITIVE_INFINITY)) return undefined;
      restOnly = true;
      continue;
    }
    // A source that has worked earns more patience than one that never has.
    if (fruitless > (furthest > from ? RETRIES : failure.retries)) return failure;
    if (fruitless > 1) job.progress?.note(`${artifact.name}: ${failure.message}; trying again`);
    await sleep(fruitless ** 2 * 200, undefined, { signal: job.signal });
  }
}

/** Completes the file at `path` from the artifact's sources, carrying on from what it holds. Only the right bytes pass. */
export async function download(artifact: Artifact, path: string, job: Job): Promise<void> {
  const part = new Part(path);
  await part.resume(job);
  const inherited = part.size;
  const failures: string[] = [];
  if (part.digest === artifact.sha256) return;
  for (const url of artifact.urls) {
    const resumed = part.size > 0;
    let failure = await exhaust(url, artifact, part, job);
    if (!failure && resumed && part.digest !== artifact.sha256) {
      job.progress?.note(`The part of ${artifact.name} from an earlier download was damaged; starting again`);
      part.clear();
      failure = await exhaust(url, artifact, part, job);
    }
    if (part.digest === artifact.sha256) return;
    if (!failure) {
      rmSync(path);
      const hint = `Run this again. If it happens again, ${new URL(url).host} serves another file than the pinned one.`;
      throw checksumError(artifact.name, artifact.sha256, part.digest, hint);
    }
    failures.push(`${new URL(url).host} (${failure.message})`);
  }
  const message = `Could not download ${artifact.name} from ${failures.join(" or ")}.`;
  if (part.size > inherited) throw new SatyrnError(message, "Run this again: it carries on from where it stopped.");
  if (part.size === 0) rmSync(path);
  throw new UnreachableError(message, /certificate/i.test(message) ? CERTIFICATE_HINT : NETWORK_HINT);
}
