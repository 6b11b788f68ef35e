import { statSync } from "node:fs";
import { type Artifact, fetchArtifact } from "../artifact.ts";
import { requireDisk } from "../disk.ts";
import type { Job } from "../job.ts";
import { borrowBlob } from "./borrow.ts";
import { totalBytes } from "./manifest.ts";
import { blobPath, hasBlob, storePath } from "./store.ts";

export type RemoteBlob = Artifact & { bytes: number };

/** What is still to be written of these blobs, counting what an interrupted download left. */
function missingBytes(blobs: readonly { sha256: string; bytes: number }[]): number {
  const absent = blobs.filter((blob) => !hasBlob(blob));
  const begun = absent.map((blob) => statSync(`${blobPath(blob.sha256)}.part`, { throwIfNoEntry: false })?.size ?? 0);
  return totalBytes(absent) - begun.reduce((total, size) => total + size, 0);
}

/** Leaves each blob in the store, just hashed: kept if sound, else taken from the user's own Ollama, else downloaded. */
export async function fetchBlobs(title: string, blobs: readonly RemoteBlob[], job: Job, spareBytes = 0): Promise<void> {
  requireDisk(storePath(), missingBytes(blobs) + spareBytes, title);
  for (const blob of blobs) {
    if (hasBlob(blob) || !(await borrowBlob(blob, job))) {
      await fetchArtifact(blob, { ...job, to: blobPath(blob.sha256) });
    } else if (blob.bytes > 1e6) job.progress?.note(`Reused ${blob.name} from your own Ollama.`);
  }
}
