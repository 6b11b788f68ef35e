import { basename } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { createMessageConnection, type MessageConnection, ResponseError } from "vscode-jsonrpc/node";
import { atMost, inTime } from "../../base/abort.ts";
import { messageOf, SatyrnError } from "../../base/errors.ts";
import { clipped } from "../../base/text.ts";
import type { LanguageEntry } from "../../config/language-servers.ts";
import { valueAt } from "../../config/mistakes.ts";
import type { ServerProcess } from "../server-process.ts";
import { type Capabilities, CLIENT_CAPABILITIES, type Diagnostic, languageOf, pathOf, uriOf } from "./protocol.ts";

const SILENCE_SECONDS = 30;
/** A server that sends its findings unasked may send them in parts, or not at all when nothing has changed. */
const PUSH_MS = { first: 10_000, later: 3_000, quiet: 300 };
/** The codes for "cancelled by the server" and "content modified", which a server gives while it is still at work. */
const TRY_AGAIN = { codes: [-32802, -32801], afterMs: 300, most: 10 };
const TSSERVER = "typescript.tsserverRequest";

/** The server is gone, or hangs. */
export class ServerLost extends SatyrnError {}

interface Document {
  text: string;
  version: number;
  /** What the server has sent for this version. */
  pushed?: Diagnostic[];
  earlier?: Diagnostic[];
  onPush?(): void;
}

/** One running language server, and the documents that it has been given. */
export class LanguageClient {
  private readonly rpc: MessageConnection;
  private readonly documents = new Map<string, Document>();
  private readonly lost: Promise<never>;
  private capabilities: Capabilities = {};
  private versions = 0;

  constructor(
    private readonly entry: LanguageEntry,
    private readonly server: ServerProcess,
    private readonly folder: string,
  ) {
    this.rpc = createMessageConnection(server.child.stdout, server.child.stdin);
    this.lost = server.ended.then((how) => Promise.reject(new ServerLost(how)));
    this.lost.catch(() => {});
    this.rpc.onRequest((method, params) => this.answer(method, params));
    this.rpc.onNotification("textDocument/publishDiagnostics", ({ uri, version, diagnostics }) => {
      const document = this.documents.get(pathOf(uri));
      if (!document || (version ?? document.version) !== document.version) return;
      document.pushed = diagnostics;
      document.onPush?.();
    });
    this.rpc.listen();
  }

  private get folders() {
    return [{ uri: uriOf(this.folder), name: basename(this.folder) }];
  }

  private answer(method: string, params: unknown): unknown {
    const { items = [], registrations = [] } = { ...(params as object) } as Record<string, Record<string, string>[]>;
    if (registrations.some((each) => each.method === "textDocument/diagnostic"))
      this.capabilities.diagnosticProvider = true;
    if (method === "workspace/configuration")
      return items.map(({ section }) => valueAt(this.entry.settings, section ? section.split(".") : []) ?? null);
    if (method === "workspace/workspaceFolders") return this.folders;
    if (/^(client|window)\/|\/refresh$/.test(method)) return null;
    return new ResponseError(-32601, `${method} is not supported`);
  }

  async initialize(signal: AbortSignal): Promise<void> {
    const { initialization, settings = {} } = this.entry;
    const params = {
      // In the sandbox it would not see satyrn's process, and leave.
      processId: null,
      clientInfo: { name: "satyrn" },
      rootUri: uriOf(this.folder),
      workspaceFolders: this.folders,
      capabilities: CLIENT_CAPABILITIES,
      initializationOptions: initialization,
    };
    this.capabilities =
      (await this.request<{ capabilities?: Capabilities }>("initialize", params, signal))?.capabilities ?? {};
    this.notify("initialized", {});
    this.notify("workspace/didChangeConfiguration", { settings });
  }

  /** A write to a server that is gone shows in the next request. */
  notify(method: string, ...params: object[]): void {
    void (async () => this.rpc.sendNotification(method, ...params))().catch(() => {});
  }

  async request<T>(
    method: string,
    params: object,
    signal: AbortSignal,
    tries = TRY_AGAIN.most,
  ): Promise<T | undefined> {
    const seconds = this.entry.timeout ?? SILENCE_SECONDS;
    const asked = (async () => this.rpc.sendRequest<T | null>(method, params))().catch((error) => {
      if (error instanceof ResponseError && error.code !== -32099) throw error;
      return this.lost;
    });
    try {
      const late = () => new ServerLost(`it gave no answer in ${seconds} s`);
      return (await inTime(seconds * 1000, Promise.race([asked, this.lost]), late, signal)) ?? undefined;
    } catch (error) {
      if (!(error instanceof ResponseError)) throw error;
      if (!TRY_AGAIN.codes.includes(error.code) || tries === 1)
        throw new SatyrnError(`The ${this.entry.name} language server refused: ${clipped(messageOf(error), 300)}`);
      await sleep(TRY_AGAIN.afterMs, undefined, { signal });
      return this.request(method, params, signal, tries - 1);
    }
  }

  get openPaths(): string[] {
    return [...this.documents.keys()];
  }

  /** Gives the server a document's text; undefined closes it. */
  show(path: string, text: string | undefined): void {
    const old = this.documents.get(path);
    if (old?.text === text) return;
    const textDocument = { uri: uriOf(path), version: ++this.versions };
    this.documents.delete(path);
    if (text === undefined) {
      this.notify("textDocument/didClose", { textDocument });
      return;
    }
    this.documents.set(path, { text, version: this.versions, earlier: old?.pushed ?? old?.earlier });
    const languageId = this.entry.language ?? languageOf(path);
    if (old) this.notify("textDocument/didChange", { textDocument, contentChanges: [{ text }] });
    else this.notify("textDocument/didOpen", { textDocument: { ...textDocument, languageId, text } });
  }

  /** Some servers check a document only once it is saved. */
  saved(path: string): void {
    const { textDocumentSync } = this.capabilities;
    // A bare number is the protocol's older form, which includes saves.
    if (typeof textDocumentSync === "number" || textDocumentSync?.save)
      this.notify("textDocument/didSave", { textDocument: { uri: uriOf(path) }, text: this.documents.get(path)?.text });
  }

  /** The errors in a document that is open, without warnings. Undefined when the server has not said. */
  async errors(path: string, signal: AbortSignal): Promise<Diagnostic[] | undefined> {
    const found = await this.diagnostics(path, signal);
    return found?.filter(({ severity }) => (severity ?? 1) === 1);
  }

  private async diagnostics(path: string, signal: AbortSignal): Promise<Diagnostic[] | undefined> {
    const { capabilities } = this;
    if (capabilities.executeCommandProvider?.commands.includes(TSSERVER)) return this.askTsserver(path, signal);
    const document = this.documents.get(path);
    if (!document) return undefined;
    const push = () => new Promise<void>((resolve) => Object.assign(document, { onPush: resolve }));
    const wait = (ms: number) => atMost(ms, Promise.race([push(), this.lost]), signal);
    // A server may announce only after the handshake that it is to be asked.
    const limit = Math.min(PUSH_MS[document.earlier ? "later" : "first"], (this.entry.timeout ?? Infinity) * 1000);
    const deadline = Date.now() + limit;
    while (!capabilities.diagnosticProvider && !document.pushed && Date.now() < deadline)
      await Promise.race([this.lost, wait(50)]);
    if (capabilities.diagnosticProvider) {
      const params = { textDocument: { uri: uriOf(path) } };
      return (await this.request<{ items?: Diagnostic[] }>("textDocument/diagnostic", params, signal))?.items;
    }
    for (let last: unknown; last !== document.pushed && Date.now() < deadline; await wait(PUSH_MS.quiet))
      last = document.pushed;
    return document.pushed ?? document.earlier;
  }

  /** TypeScript's server sends its findings in parts with no version, so that one cannot tell when they are whole. */
  private async askTsserver(path: string, signal: AbortSignal): Promise<Diagnostic[]> {
    type Answer = { body?: { start: { line: number; offset: number }; text: string; category: string }[] };
    const ask = (kind: string) => {
      const params = { command: TSSERVER, arguments: [`${kind}DiagnosticsSync`, { file: uriOf(path) }] };
      return this.request<Answer>("workspace/executeCommand", params, signal);
    };
    const found = (await Promise.all(["syntactic", "semantic"].map(ask))).flatMap((answer) => answer?.body ?? []);
    return found.map(({ start, text, category }) => ({
      range: { start: { line: start.line - 1, character: start.offset - 1 } },
      severity: category === "error" ? 1 : 2,
      message: text,
    }));
  }

  async close(): Promise<void> {
    await atMost(300, Promise.race([this.lost, (async () => this.rpc.sendRequest("shutdown"))()]));
    await atMost(100, (async () => this.rpc.sendNotification("exit"))());
    this.rpc.dispose();
    await this.server.stop();
  }
}
