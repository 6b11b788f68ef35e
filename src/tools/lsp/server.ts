import { extname, join } from "node:path";
import type { LanguageEntry } from "../../config/language-servers.ts";
import type { Settings } from "../../config/settings.ts";
import { realPath } from "../../guard/paths.ts";
import { openSandbox, type Sandbox } from "../../guard/sandbox.ts";
import type { Guard } from "../../guard/types.ts";
import { type ProjectFiles, statOf } from "../../workspace/files.ts";
import { listFiles } from "../../workspace/search.ts";
import { ServerProcess } from "../server-process.ts";
import { LanguageClient } from "./client.ts";
import { type Diagnostic, FILE_EVENT, pathOf, uriOf } from "./protocol.ts";

const MOST_OPEN = 30;
/** Files that tell a server how the project is built. */
const PROJECT_FILE = /\.(json|toml|cfg|mod|work)$/;

/** A language server at work on the project, kept up to date with the disk. */
export class LanguageServer {
  private client: LanguageClient | undefined;
  private stamps: Map<string, string> | undefined;
  private readonly sandbox: Sandbox;

  constructor(
    private readonly entry: LanguageEntry,
    private readonly argv: readonly string[],
    private readonly files: ProjectFiles,
    private readonly guard: Guard,
    { sandbox, permissions }: Settings,
  ) {
    const enabled = sandbox.enabled && entry.sandbox !== false;
    this.sandbox = openSandbox({ ...sandbox, permissions, folder: files.folder, enabled });
  }

  /** It runs the project's own compiler and plugins, which the model can write: so it is confined, and only reads. */
  private async start(signal: AbortSignal): Promise<LanguageClient> {
    const { folder } = this.files;
    const program = realPath(this.argv[0] ?? "");
    const readable = [/^.*?\/node_modules(?=\/)/.exec(program)?.[0] ?? program];
    const argv = await this.sandbox.wrap(this.argv, folder, { readOnly: true, readable });
    signal.throwIfAborted();
    const client = new LanguageClient(this.entry, new ServerProcess(argv, folder, this.entry.env), folder);
    this.client = client;
    await client.initialize(signal).catch(async (error) => {
      this.client = undefined;
      await client.close();
      throw error;
    });
    return client;
  }

  private serves(path: string): boolean {
    return this.entry.extensions.includes(extname(path).toLowerCase());
  }

  /** The client, once the server knows of all that commands and the person have changed. */
  async current(signal: AbortSignal, except?: string): Promise<LanguageClient> {
    const client = this.client ?? (await this.start(signal));
    const { folder } = this.files;
    const stamps = new Map<string, string>();
    for (const name of await listFiles(folder, { signal })) {
      const isWatched = this.serves(name) || PROJECT_FILE.test(name);
      const stats = isWatched ? statOf(join(folder, name)) : undefined;
      if (stats) stamps.set(join(folder, name), `${stats.mtimeMs} ${stats.size}`);
    }
    const old = this.stamps ?? stamps;
    this.stamps = stamps;
    const changes = [...new Set([...old.keys(), ...stamps.keys()])]
      .filter((path) => old.get(path) !== stamps.get(path))
      .map((path) => ({
        uri: uriOf(path),
        type: FILE_EVENT[!old.has(path) ? "created" : stamps.has(path) ? "changed" : "deleted"],
      }));
    if (changes.length > 0) client.notify("workspace/didChangeWatchedFiles", { changes });
    // A server that watches the disk by itself ignores that, and notices a change only a second or two later.
    for (const path of changes.slice(0, MOST_OPEN / 2).map(({ uri }) => pathOf(uri))) {
      if (path === except || !this.serves(path)) continue;
      const { verdict } = await this.guard.judge("read", [{ kind: "read", path }]);
      if (verdict === "allow") client.show(path, textAt(this.files, path));
    }
    for (const [age, path] of client.openPaths.reverse().entries())
      if (path !== except) client.show(path, age < MOST_OPEN ? textAt(this.files, path) : undefined);
    return client;
  }

  /** The errors that a file has now and did not have with the text `before`. */
  async newErrors(path: string, before: string | undefined, signal: AbortSignal): Promise<Diagnostic[]> {
    const client = await this.current(signal, path);
    if (before !== undefined) client.show(path, before.replace(/^\ufeff/, "").replaceAll("\r\n", "\n"));
    const old = before === undefined ? [] : await client.errors(path, signal);
    client.show(path, textAt(this.files, path));
    client.saved(path);
    const now = (await client.errors(path, signal)) ?? [];
    return unmatched(now, old ?? [], textAt(this.files, path) ?? "", before ?? "");
  }

  async close(): Promise<void> {
    await this.client?.close();
    await this.sandbox.close();
  }
}

export function textAt(files: ProjectFiles, path: string): string | undefined {
  try {
    return files.text(path);
  } catch {
    return undefined;
  }
}

/** An edit moves lines, so errors are paired by their words and their line's text, and then by their words alone. */
export function unmatched(now: Diagnostic[], old: Diagnostic[], after: string, before: string): Diagnostic[] {
  const keyed = (errors: Diagnostic[], text: string) => {
    const lines = text.split("\n");
    return errors.map((error) => ({
      error,
      keys: [`${error.message}\n${lines[error.range.start.line]?.trim()}`, error.message],
    }));
  };
  let [fresh, spare] = [keyed(now, after), keyed(old, before)];
  for (const by of [0, 1]) {
    const pools = new Map<string | undefined, typeof spare>();
    for (const each of spare) pools.get(each.keys[by])?.push(each) ?? pools.set(each.keys[by], [each]);
    fresh = fresh.filter(({ keys }) => !pools.get(keys[by])?.pop());
    spare = [...pools.values()].flat();
  }
  return fresh.map(({ error }) => error);
}
