import type { IncomingHttpHeaders } from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { timeLimit } from "../base/abort.ts";
import { codeOf, messageOf, SatyrnError, UsageError } from "../base/errors.ts";
import { type Answer, readJson, send } from "../base/http.ts";
import { formatSeconds, printable } from "../base/text.ts";
import type { Provider } from "../config/choices.ts";
import { failureFrom, isBadKey, isOutOfQuota, ServerFailure, stopAfter } from "./failure.ts";
import { keyFor, sharesProviderKey } from "./keys.ts";
import { PROVIDER_FACTS } from "./providers.ts";
import type { ChatRequest } from "./types.ts";

const BUSY = new Set([408, 429, 502, 503, 504, 529]);
const BUSY_RETRIES = 5;
const LONGEST_WAIT_SECONDS = 300;
/** Only questions about the server have a deadline, and satyrn goes on without their answers. */
const QUESTION_MS = 10_000;
const LOADING_POLL_MS = 250;
const DROPPED = new Set(["ECONNRESET", "EPIPE", "UND_ERR_SOCKET"]);

interface Question {
  json?: unknown;
  signal?: AbortSignal;
  /** Lifts the deadline, for a question that makes the server load a model. */
  patient?: boolean;
}

/** Seconds that the server asks to be left alone, given as a number or a date. */
function retryAfter(headers: IncomingHttpHeaders): number | undefined {
  const given = headers["retry-after"] ?? "";
  const seconds = /^[\d.]+$/.test(given) ? Number(given) : (Date.parse(given) - Date.now()) / 1000;
  return Number.isNaN(seconds) ? undefined : Math.max(0, seconds);
}

/** Accepts an address with or without /v1, or with the chat route pasted on. */
function baseOf(provider: Provider, address: URL): string {
  const path = address.pathname.replace(/\/+$/, "").replace(/\/(api\/chat|chat\/completions)$/, "");
  return address.origin + (provider === "ollama" ? path.replace(/\/(v1|api)$/, "") : path || "/v1");
}

/** A model server's address and key, and the manners of talking to it. */
export class Endpoint {
  readonly provider: Provider;
  readonly url: string;
  /** Whether this is the provider's own hosted service. */
  readonly hosted: boolean;
  readonly #query: string;
  readonly #key: string | undefined;
  readonly #headers: Record<string, string> = {};

  constructor(provider: Provider, url = PROVIDER_FACTS[provider].url) {
    if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) {
      throw new UsageError(`"${url}" is not a server's address.`, `Give one like ${PROVIDER_FACTS[provider].url}.`);
    }
    const address = new URL(url);
    this.provider = provider;
    this.url = baseOf(provider, address);
    this.hosted = address.origin === PROVIDER_FACTS[provider].service;
    this.#query = address.search;
    this.#key = address.username
      ? Buffer.from(decodeURIComponent(`${address.username}:${address.password}`)).toString("base64")
      : keyFor(provider, url);
    if (this.#key) {
      this.#headers.authorization = `${address.username ? "Basic" : "Bearer"} ${this.#key}`;
      // Anthropic's list of models is on its own API, which wants these.
      if (provider === "anthropic") this.#headers["x-api-key"] = this.#key;
      if (provider === "anthropic") this.#headers["anthropic-version"] = "2023-06-01";
    } else if (this.hosted) {
      throw new SatyrnError(`There is no key for ${PROVIDER_FACTS[provider].title}.`, this.#keyHint());
    }
  }

  /** Asks about the server. Undefined when it lacks the route or is slow to say; `path` may start with `../`. */
  async ask<T>(path: string, question: Question = {}): Promise<T | undefined> {
    const { json, signal, patient } = question;
    const deadline = timeLimit(patient ? undefined : QUESTION_MS / 1000, signal);
    try {
      const answer = await this.#send(path, json, deadline);
      if (answer.status < 300) return await readJson<T>(answer);
      const failure = failureFrom(answer.status, await text(answer.body));
      if (isBadKey(failure)) throw this.explain(failure);
      // llama-server says this on every route until it is ready.
      if (failure.status !== 503 || failure.message !== "Loading model") return undefined;
      await sleep(LOADING_POLL_MS, undefined, { signal });
    } catch (error) {
      signal?.throwIfAborted();
      if (error instanceof SatyrnError && !deadline.aborted) throw error;
      return undefined;
    }
    return this.ask(path, question);
  }

  /** Opens a stream, waiting out a busy server. Rejects with a ServerFailure when the server refuses. */
  async open(path: string, json: unknown, { signal, onBusy }: Partial<ChatRequest>): Promise<Answer> {
    for (let retries = 0; ; retries++) {
      const answer = await this.#send(path, json, signal);
      if (answer.status < 300) return answer;
      const failure = failureFrom(answer.status, await text(answer.body));
      if (answer.headers.location) throw new ServerFailure(answer.status, `moved to ${answer.headers.location}`);
      const isPassing = BUSY.has(answer.status) && !isOutOfQuota(failure.message) && !stopAfter(failure);
      if (!isPassing || retries === BUSY_RETRIES) throw failure;
      const seconds = retryAfter(answer.headers) ?? 2 ** retries / 2;
      if (seconds > LONGEST_WAIT_SECONDS) throw this.explain(failure, `Try again in ${formatSeconds(seconds)}.`);
      onBusy?.(seconds);
      await sleep(seconds * 1000, undefined, { signal });
    }
  }

  explain(failure: ServerFailure, hint = this.#hint(failure)): SatyrnError {
    const words = this.#key ? failure.message.replaceAll(this.#key, "[key]") : failure.message;
    const said = printable(words).replace(/\s+/g, " ").slice(0, 400) || "no reason given";
    const status = failure.status === 200 ? "" : ` (HTTP ${failure.status})`;
    return new SatyrnError(`The server at ${this.url} failed${status}: ${said}`, hint);
  }

  async #send(path: string, json: unknown, signal?: AbortSignal): Promise<Answer> {
    const query = path.includes("?") ? this.#query.replace("?", "&") : this.#query;
    try {
      return await send(new URL(path + query, `${this.url}/`), { json, headers: this.#headers, signal });
    } catch (cause) {
      const code = codeOf(cause) ?? "";
      if (signal?.aborted || DROPPED.has(code)) throw cause;
      const hint = /CERT|SELF_SIGNED|VERIFY/.test(code)
        ? "If you trust its certificate authority, name that file in NODE_EXTRA_CA_CERTS."
        : "Check that the server is running, and that --base-url is its address.";
      throw new SatyrnError(`Cannot reach the server at ${this.url}: ${messageOf(cause) || code}`, hint, { cause });
    }
  }

  #keyHint(): string {
    const store = `satyrn config key ${this.provider}`;
    return sharesProviderKey(this.provider, this.url)
      ? `Set ${PROVIDER_FACTS[this.provider].keyVariable}, or run: ${store}`
      : `Store this server's own key with: ${store} --base-url ${this.url}`;
  }

  #hint(failure: ServerFailure): string {
    const { status, message } = failure;
    if (isOutOfQuota(message) || status === 402) return "Check the account's credit, or use a local model.";
    if (isBadKey(failure) || status === 403) return this.#keyHint();
    if (/content_filter/.test(message)) return "Word the request another way, or choose another model.";
    if (/not support tools|--jinja|tool.choice/i.test(message)) return "Run again with --dialect text.";
    if (/memory|allocate/i.test(message)) return "Close other programs, or choose a smaller --context or model.";
    if (BUSY.has(status)) return "The server stayed busy. Try again later.";
    if (status === 404 || status === 405 || (status >= 300 && status < 400)) {
      return "Check --provider and --base-url: the server's root for ollama, and an address ending in /v1 for the others.";
    }
    return "Look in the server's log, or try another model.";
  }
}
