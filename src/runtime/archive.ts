import {
  closeSync,
  createReadStream,
  createWriteStream,
  existsSync,
  mkdirSync,
  openSync,
  readSync,
  realpathSync,
  statSync,
  symlinkSync,
} from "node:fs";
import { basename, dirname, join, posix, resolve, win32 } from "node:path";
import { pipeline } from "node:stream/promises";
import { setImmediate as breathe } from "node:timers/promises";
import type { ReadEntry } from "tar";
import { SatyrnError } from "../base/errors.ts";
import { isInside } from "../base/files.ts";
import type { Job } from "./job.ts";

export interface UnpackOptions extends Job {
  /** How many leading folders to drop from each path. */
  strip?: number;
  /** Leaves an entry out, by its path after `strip`, with forward slashes. */
  skip?: (path: string) => boolean;
  /** The format, when the name does not tell it. */
  format?: "tar" | "zst" | "zip";
}

const CHUNK = 2 ** 20;

function escapeError(entry: string): SatyrnError {
  return new SatyrnError(
    `The archive's entry ${entry} leads outside its folder, so nothing was installed.`,
    "Do not use this archive.",
  );
}

/** Where an entry goes, relative to the folder; undefined when it is left out. */
function destination(entry: string, { strip = 0, skip }: UnpackOptions): string | undefined {
  const parts = entry.split(/[\\/]/);
  if (win32.parse(entry).root || parts.includes("..")) throw escapeError(entry);
  const path = posix.join(...parts.slice(strip));
  return path === "." || skip?.(path) ? undefined : path;
}

function* chunksOf(path: string, onRead: (done: number) => void): Generator<Uint8Array> {
  const file = openSync(path, "r");
  const buffer = Buffer.allocUnsafe(CHUNK);
  try {
    for (let done = 0, size = readSync(file, buffer); size > 0; size = readSync(file, buffer)) {
      done += size;
      onRead(done);
      yield buffer.subarray(0, size);
    }
  } finally {
    closeSync(file);
  }
}

async function* tarBytes(archive: string, zstd: boolean, onRead: (done: number) => void): AsyncGenerator<Uint8Array> {
  if (zstd) {
    const decoder = new (await import("zstddec/stream")).ZSTDDecoder();
    await decoder.init();
    yield* decoder.decodeStreaming(chunksOf(archive, onRead));
    return;
  }
  // tar inflates gzip by itself, a whole chunk at a time, so small chunks bound its memory.
  const file = createReadStream(archive);
  yield* file.on("data", () => onRead(file.bytesRead)).pause();
}

/** Links come last, and after all their folders, so that nothing is ever written through one. */
function makeLinks(folder: string, links: ReadonlyMap<string, string>): void {
  const root = realpathSync.native(folder);
  for (const name of links.keys()) mkdirSync(dirname(join(root, name)), { recursive: true });
  for (const [name, target] of links) {
    const path = join(root, name);
    if (existsSync(path) || !isInside(root, resolve(dirname(path), target))) throw escapeError(name);
    symlinkSync(target, path);
  }
  // Links that each stay inside can still lead outside as a chain.
  for (const name of links.keys()) {
    const path = join(root, name);
    if (existsSync(path) && !isInside(root, realpathSync.native(path))) throw escapeError(name);
  }
}

async function untar(archive: string, folder: string, options: UnpackOptions, onRead: (done: number) => void) {
  const { UnpackSync } = await import("tar");
  // tar refuses a link to a link, which is how shared libraries are laid out.
  const links = new Map<string, string>();
  const filter = ({ path: name, type, linkpath = "" }: ReadEntry) => {
    const path = destination(name, options);
    if (path === undefined) return false;
    if (type === "SymbolicLink") links.set(path, linkpath);
    return type === "Link" ? destination(linkpath, options) !== undefined : type !== "SymbolicLink";
  };
  const unpacker = new UnpackSync({
    cwd: folder,
    strip: options.strip,
    strict: true,
    preserveOwner: false,
    filter: (_, entry) => filter(entry as ReadEntry),
  });
  let failure: unknown;
  unpacker.on("error", (error) => {
    failure ??= error;
  });
  let count = 0;
  for await (const chunk of tarBytes(archive, options.format === "zst", onRead)) {
    unpacker.write(Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length));
    if (failure) throw failure;
    // The work is synchronous, so Ctrl+C needs a turn of the event loop to be heard.
    if (++count % 64 === 0) await breathe();
    options.signal?.throwIfAborted();
  }
  unpacker.end();
  if (failure) throw failure;
  makeLinks(folder, links);
}

/** Zip files are the Windows releases, which hold no links. */
async function unzip(archive: string, folder: string, options: UnpackOptions, onRead: (done: number) => void) {
  const zip = await (await import("yauzl")).default.openPromise(archive);
  for await (const entry of zip.eachEntry()) {
    const path = destination(entry.fileName, options);
    if (path === undefined || entry.fileName.endsWith("/")) continue;
    const target = join(folder, path);
    mkdirSync(dirname(target), { recursive: true });
    const mode = (entry.externalFileAttributes >>> 16) & 0o111 ? 0o755 : 0o644;
    await pipeline(await zip.openReadStreamPromise(entry), createWriteStream(target, { mode }), {
      signal: options.signal,
    });
    onRead(entry.relativeOffsetOfLocalHeader + entry.compressedSize);
  }
}

/** Unpacks a tar.zst, tar.gz, tar or zip in bounded memory. Verify it first: corrupt zstd never finishes. */
export async function unpack(archive: string, folder: string, options: UnpackOptions = {}): Promise<void> {
  mkdirSync(folder, { recursive: true });
  const bar = options.progress?.bytes(`Unpacking ${basename(archive)}`, statSync(archive).size);
  try {
    const format = options.format ?? (["zst", "zip"] as const).find((ending) => archive.endsWith(`.${ending}`));
    await (format === "zip" ? unzip : untar)(archive, folder, { ...options, format }, (done) => bar?.update(done));
  } finally {
    bar?.end();
  }
}
