import { createHash } from "node:crypto";
import * as z from "zod";

const digest = z.string().regex(/^sha256:[0-9a-f]{64}$/);
const layer = z.object({ mediaType: z.string().default(""), digest, size: z.int().min(0) });
const single = z.object({ config: layer, layers: z.array(layer) });
const list = z.object({ manifests: z.array(z.object({ digest, runner: z.string().default("ggml") })) });

export interface Blob {
  /** Such as "model", "projector", "template" or "config". */
  kind: string;
  sha256: string;
  bytes: number;
}

export interface Manifest {
  /** Exactly as served, since its hash is what a pin names. */
  text: string;
  sha256: string;
  blobs: Blob[];
}

export function sha256Of(text: string): string {
  return createHash("sha256").update(text).digest("hex");
}

function decode<Schema extends z.ZodType>(text: string, schema: Schema): z.output<Schema> | undefined {
  try {
    return schema.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}

/** Undefined when `text` is not the manifest of one build. */
export function parseManifest(text: string): Manifest | undefined {
  const found = decode(text, single);
  if (!found) return undefined;
  const blobs = [{ ...found.config, mediaType: "config" }, ...found.layers].map((part) => ({
    kind: part.mediaType.replace(/^.*\./, ""),
    sha256: part.digest.slice("sha256:".length),
    bytes: part.size,
  }));
  return { text, sha256: sha256Of(text), blobs };
}

const RUNNERS = ["mlx", "ggml", "llamacpp"];

/** The hashes of the builds that a manifest list offers, with GGUF ones first, as Ollama chooses off a Mac. */
export function listedBuilds(text: string): string[] {
  return (decode(text, list)?.manifests ?? [])
    .sort((a, b) => RUNNERS.indexOf(b.runner) - RUNNERS.indexOf(a.runner))
    .map((build) => build.digest.slice("sha256:".length));
}

export function totalBytes(blobs: readonly { bytes: number }[]): number {
  return blobs.reduce((total, blob) => total + blob.bytes, 0);
}

export function weightsOf(manifest: Manifest): Blob | undefined {
  return manifest.blobs.find((blob) => blob.kind === "model");
}
