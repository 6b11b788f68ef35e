import { createHash } from "node:crypto";
import { createReadStream, createWriteStream } from "node:fs";
import { open } from "node:fs/promises";
import { resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import { messageOf, SatyrnError } from "../../base/errors.ts";
import type { Conversion } from "../../config/catalog.ts";

export async function readHeader(path: string) {
  const { gguf } = await import("@huggingface/gguf");
  try {
    return await gguf(resolve(path), { allowLocalFile: true, typedMetadata: true });
  } catch (cause) {
    throw new SatyrnError(`${path} is not a readable GGUF file: ${messageOf(cause)}`, "Download it again.", { cause });
  }
}

async function firstBytes(path: string, length: number): Promise<Blob> {
  const file = await open(path);
  try {
    return new Blob([(await file.read(Buffer.alloc(length), 0, length, 0)).buffer]);
  } finally {
    await file.close();
  }
}

/** Copies a GGUF to `to` with a conversion's corrections in its header, and returns the copy's SHA-256. */
export async function correctHeader(
  from: string,
  to: string,
  fixes: Conversion,
  signal?: AbortSignal,
): Promise<string> {
  const { buildGgufHeader, GGUFValueType } = await import("@huggingface/gguf");
  const { metadata, typedMetadata, tensorDataOffset, tensorInfoByteRange, littleEndian } = await readHeader(from);
  const before = String(metadata["general.architecture"]);
  const after = fixes.architecture ?? before;
  const renamed = Object.entries(typedMetadata).map(([key, value]) => [
    key.startsWith(`${before}.`) ? after + key.slice(before.length) : key,
    value,
  ]);
  const strings = Object.entries({ ...fixes.metadata, "general.architecture": after }).map(([key, value]) => [
    key,
    { value, type: GGUFValueType.STRING },
  ]);
  const corrected = Object.fromEntries([...renamed, ...strings]);
  // The count excludes the three fields that precede the keys: version, tensor_count and kv_count itself.
  corrected.kv_count = { ...typedMetadata.kv_count, value: BigInt(Object.keys(corrected).length - 3) };
  const start = Number(tensorDataOffset);
  const header = await buildGgufHeader(await firstBytes(from, start), corrected, { littleEndian, tensorInfoByteRange });

  const hash = createHash("sha256");
  async function* content() {
    for (const part of [
      [Buffer.from(await header.arrayBuffer())],
      createReadStream(from, { start, highWaterMark: 1 << 22 }),
    ]) {
      for await (const chunk of part) {
        hash.update(chunk);
        yield chunk;
      }
    }
  }
  await pipeline(content, createWriteStream(to), { signal });
  return hash.digest("hex");
}
