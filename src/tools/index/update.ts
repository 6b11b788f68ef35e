import { lstatSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as breathe } from "node:timers/promises";
import { codeOf, SatyrnError } from "../../base/errors.ts";
import { silent } from "../../base/progress.ts";
import { formatBytes } from "../../base/text.ts";
import { loadSettings } from "../../config/settings.ts";
import { createGuard } from "../../guard/guard.ts";
import { openSandbox } from "../../guard/sandbox.ts";
import { maskSecrets } from "../../guard/secrets.ts";
import type { Guard } from "../../guard/types.ts";
import type { Job } from "../../runtime/job.ts";
import { ProjectFiles } from "../../workspace/files.ts";
import { hashOf } from "../../workspace/hash.ts";
import { linesOf } from "../../workspace/read.ts";
import { GENERATED, listFiles } from "../../workspace/search.ts";
import { mayQuote } from "../quoting.ts";
import { chunksOf } from "./chunks.ts";
import type { Entry, Store } from "./store.ts";

const MOST_FILES = 100_000;
const MOST_BYTES = 500_000_000;
const MOST_FILE_BYTES = 1_000_000;
/** A mean line longer than this was not written by a person. */
const MINIFIED_LINE = 1000;
const BYTES_PER_COMMIT = 500_000;
const MEDIA = /\.(png|jpe?g|gif|webp|ico|pdf|woff2?|ttf|otf|mp[34]|wav|ogg|zip|gz|jar)$/i;

export interface Listed {
  path: string;
  /** Changes when the file does, or the rules on reading. */
  stamp: string;
  /** 0 for a file that will not be read. */
  bytes: number;
  leftOut?: string;
}

export interface Survey {
  root: string;
  files: Listed[];
  guard: Guard;
}

function tooLarge(root: string, size: string): SatyrnError {
  return new SatyrnError(
    `${root} holds more than ${size}, which is the limit for one index.`,
    "List what is not needed in a file named .ignore, or index one folder: satyrn index build FOLDER",
  );
}

/** What there is to index under `root`, found without reading a file. Refuses a folder that is past the limits. */
export async function survey(root: string, signal?: AbortSignal): Promise<Survey> {
  const settings = loadSettings({ folder: root });
  const rules = hashOf(Buffer.from(JSON.stringify([settings.permissions.deny, settings.permissions.ask])));
  const paths = await listFiles(root, { signal, limit: MOST_FILES + 1 });
  if (paths.length > MOST_FILES) throw tooLarge(root, `${MOST_FILES.toLocaleString("en")} files`);
  const files = paths.flatMap((path): Listed[] => {
    const stats = lstatSync(join(root, path), { throwIfNoEntry: false });
    if (!stats?.isFile()) return [];
    const stamp = `${stats.size} ${stats.mtimeMs} ${stats.ctimeMs} ${rules}`;
    const leftOut = whyUnread(path, stats.size);
    return [{ path, stamp, bytes: leftOut ? 0 : stats.size, leftOut }];
  });
  if (totalBytes(files) > MOST_BYTES) throw tooLarge(root, `${formatBytes(MOST_BYTES)} of text`);
  const sandbox = openSandbox({ folder: root, enabled: false });
  return { root, files, guard: createGuard({ folder: root, mode: "read-only", settings, sandbox }) };
}

function whyUnread(path: string, bytes: number): string | undefined {
  if (MEDIA.test(path)) return "not text";
  if (GENERATED.test(path)) return "generated";
  return bytes > MOST_FILE_BYTES ? `over ${formatBytes(MOST_FILE_BYTES)}` : undefined;
}

export const totalBytes = (all: readonly { bytes: number }[]) => all.reduce((sum, { bytes }) => sum + bytes, 0);

async function contentOf(path: string, { root, guard }: Survey): Promise<Entry["chunks"] | string> {
  if (!(await mayQuote(guard, "search", join(root, path)))) return "held by a rule";
  let text: string;
  try {
    text = new ProjectFiles(root).text(join(root, path)) ?? "";
  } catch (error) {
    if (error instanceof SatyrnError) return "not text";
    if (codeOf(error)) return "unreadable";
    throw error;
  }
  const lines = linesOf(text).length;
  if (text.length > (lines + 5) * MINIFIED_LINE) return "generated";
  const masked = maskSecrets(text);
  // Only a key block spans lines, and without them every later line would have the wrong number.
  return linesOf(masked).length === lines ? chunksOf(path, masked) : "holding a private key";
}

/** The files that the store lacks or has an older state of, and the paths in it that are gone. */
export function differences(store: Store, { files }: Survey): { changed: Listed[]; gone: string[] } {
  const stamps = store.stamps();
  const changed = files.filter(({ path, stamp }) => stamps.get(path) !== stamp);
  for (const { path } of files) stamps.delete(path);
  return { changed, gone: [...stamps.keys()] };
}

/** Brings the passages and their words up to date. What it has done stays done when it is interrupted. */
export async function update(store: Store, found: Survey, { progress = silent, signal }: Job) {
  const { changed, gone } = differences(store, found);
  if (gone.length > 0) store.write([], gone);
  const bar = progress.bytes("Reading", totalBytes(changed));
  let batch: Entry[] = [];
  let [done, written] = [0, 0];
  try {
    for (const [at, { path, stamp, bytes, leftOut }] of changed.entries()) {
      const content = leftOut ?? (await contentOf(path, found));
      batch.push({
        path,
        stamp,
        ...(typeof content === "string" ? { chunks: [], leftOut: content } : { chunks: content }),
      });
      done += bytes;
      bar.update(done);
      if (done - written < BYTES_PER_COMMIT && at < changed.length - 1) continue;
      store.write(batch);
      [batch, written] = [[], done];
      await breathe();
      signal?.throwIfAborted();
    }
  } finally {
    bar.end();
  }
  return { read: changed.length, removed: gone.length };
}
