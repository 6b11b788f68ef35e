import { closeSync, createReadStream, createWriteStream, mkdirSync, openSync, readSync, statSync } from "node:fs";
import { basename, dirname, join, posix, win32 } from "node:path";
import { pipeline } from "node:stream/promises";
import { setImmediate as breathe } from "node:timers/promises";
import { SatyrnError } from "../base/errors.ts";
import type { Job } from "./job.ts";

export interface UnpackOptions extends Job {
  /** How many leading folders to drop from each path. */
  strip?: number;
  /** Leaves an entry out, by its path after `strip`, with forward slashes. */
  skip?: (path: string) => boolean;
}

const CHUNK = 2 ** 20;

export function escapeError(entry: string): SatyrnError {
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

async function* tarBytes(archive: string, onRead: (done: number) => void): AsyncGenerator<Uint8Array> {
  if (archive.endsWith(".zst")) {
    const decoder = new (await import("zstddec/stream")).ZSTDDecoder();
    await decoder.init();
    yield* decoder.decodeStreaming(chunksOf(archive, onRead));
    return;
  }
  // tar inflates gzip by itself, a whole chunk at a time, so small chunks bound its memory.
  const file = createReadStream(archive);
  yield* file.on("data", () => onRead(file.bytesRead)).pause();
}

async function untar(archive: string, folder: string, options: UnpackOptions, onRead: (done: number) => void) {
  const { UnpackSync } = await import("tar");
  const unpacker = new UnpackSync({
    cwd: folder,
    strip: options.strip,
    strict: true,
    preserveOwner: false,
    filter: (entry) => destination(entry, options) !== undefined,
  });
  let failure: unknown;
  unpacker.on("error", (error) => {
    failure ??= error;
  });
  let count = 0;
  for await (const chunk of tarBytes(archive, onRead)) {
    unpacker.write(Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length));
    if (failure) throw failure;
    // The work is synchronous, so Ctrl+C needs a turn of the event loop to be heard.
    if (++count % 64 === 0) await breathe();
    options.signal?.throwIfAborted();
  }
  unpacker.end();
  if (failure) throw failure;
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
    await (archive.endsWith(".zip") ? unzip : untar)(archive, folder, options, (done) => bar?.update(done));
  } finally {
    bar?.end();
  }
}
