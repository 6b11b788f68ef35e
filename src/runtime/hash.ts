import { createHash, type Hash } from "node:crypto";
import { open } from "node:fs/promises";
import { basename } from "node:path";
import type { Job } from "./job.ts";

/** `name` is what the progress bar calls the file. */
type HashJob = Job & { name?: string };

const CHUNK = 2 ** 20;

/** Feeds a file to `hash`, reading one chunk while it hashes the last. Returns the file's size. */
export async function feedHash(hash: Hash, path: string, { progress, signal, name }: HashJob = {}): Promise<number> {
  const file = await open(path);
  const { size } = await file.stat();
  const bar = progress?.bytes(`Hashing ${name ?? basename(path)}`, size);
  try {
    let spare = Buffer.allocUnsafe(Math.min(size + 1, CHUNK));
    let done = 0;
    for (let read = await file.read(Buffer.allocUnsafe(spare.length)); read.bytesRead > 0; ) {
      signal?.throwIfAborted();
      const next = file.read(spare);
      hash.update(read.buffer.subarray(0, read.bytesRead));
      done += read.bytesRead;
      bar?.update(done);
      spare = read.buffer;
      read = await next;
    }
    return done;
  } finally {
    bar?.end();
    await file.close();
  }
}

export async function hashFile(path: string, job: HashJob = {}): Promise<string> {
  const hash = createHash("sha256");
  await feedHash(hash, path, job);
  return hash.digest("hex");
}
