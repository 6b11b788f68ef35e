import { statSync } from "node:fs";
import { basename } from "node:path";
import { SatyrnError } from "../../base/errors.ts";
import { requireDisk } from "../disk.ts";
import type { Job } from "../job.ts";
import { ensureServer } from "../server.ts";
import { fetchBlobs } from "./blobs.ts";
import { copyIn } from "./borrow.ts";
import { createModel } from "./create.ts";
import type { Manifest } from "./manifest.ts";
import { ask, huggingFaceRoot } from "./registry.ts";
import { readShape } from "./shape.ts";
import { blobPath, storePath } from "./store.ts";

const HUGGING_FACE_FILE = /^(?:https:\/\/)?(?:huggingface|hf)\.co\/([^/]+\/[^/]+)\/(?:blob|resolve)\/([^?#]+\.gguf)/i;

export function isRemoteFile(source: string): boolean {
  return HUGGING_FACE_FILE.test(source);
}

/** A model's name made from its file's. */
export function nameOfFile(source: string): string {
  const stem = basename(source.replace(/\.gguf([?#].*)?$/i, "")).normalize("NFKD");
  return (
    stem
      .toLowerCase()
      .replace(/\p{M}/gu, "")
      .replace(/[^\w.-]+/g, "-")
      .replace(/^\W+/, "")
      .slice(0, 80) || "model"
  );
}

function remoteUrl(source: string): string {
  const [, repository, path] = HUGGING_FACE_FILE.exec(source) ?? [];
  return `${huggingFaceRoot()}/${repository}/resolve/${path}`;
}

/** The hash and size that Hugging Face states for a file. */
export async function describeRemote(source: string, signal?: AbortSignal): Promise<{ sha256: string; bytes: number }> {
  const { status, headers } = await ask(remoteUrl(source), signal, { method: "HEAD", redirect: "manual" });
  const sha256 = /\b[0-9a-f]{64}\b/.exec(headers.get("x-linked-etag") ?? "")?.[0];
  const bytes = Number(headers.get("x-linked-size"));
  if (sha256 && bytes) return { sha256, bytes };
  throw new SatyrnError(
    `Hugging Face gave no checksum for ${source} (HTTP ${status}).`,
    "Check the address. If the file needs a login, download it yourself and pull the file.",
  );
}

export async function storeRemote(source: string, file: { sha256: string; bytes: number }, job: Job): Promise<string> {
  await fetchBlobs(source, [{ ...file, name: nameOfFile(source), urls: [remoteUrl(source)] }], job);
  await readShape(blobPath(file.sha256), file.bytes);
  return file.sha256;
}

export async function storeLocal(path: string, job: Job): Promise<string> {
  const { size } = statSync(path);
  // Ollama can crash on a malformed header, so it is read here first.
  await readShape(path, size);
  requireDisk(storePath(), size, path);
  return copyIn(path, job);
}

/** Makes a model of one GGUF that is in the store. */
export async function createFromBlob(name: string, sha256: string, job: Job): Promise<Manifest> {
  const { url } = await ensureServer(job);
  return createModel(url, { model: name, files: { "model.gguf": sha256 } }, job.signal);
}
