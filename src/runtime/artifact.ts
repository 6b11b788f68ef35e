import { existsSync, renameSync, rmSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { SatyrnError } from "../base/errors.ts";
import { withLock } from "../base/lock.ts";
import { runtimePath } from "../config/paths.ts";
import { PLATFORM, type Release } from "../config/pins.ts";
import { type UnpackOptions, unpack } from "./archive.ts";
import { requireDisk } from "./disk.ts";
import { type Artifact, download } from "./download.ts";
import { hashFile } from "./hash.ts";
import type { Job } from "./job.ts";
import { readReceipt, writeReceipt } from "./receipt.ts";

export { type Artifact, UnreachableError } from "./download.ts";

/** A release's file for a platform. A mirror takes the place of the publisher. */
export function releaseArtifact(release: Release, mirror: string | undefined, platform = PLATFORM): Artifact {
  const file = release.files[platform];
  if (!file) {
    throw new SatyrnError(
      `Nothing is pinned for ${platform} at ${release.url}.`,
      `The platforms are ${Object.keys(release.files).join(", ")}.`,
    );
  }
  return { ...file, urls: [`${mirror ?? release.url}/v${release.version}/${file.name}`] };
}

/** Where a download is kept, for `verify`, repairs and bundles. */
export function downloadPath(artifact: Pick<Artifact, "name" | "sha256">): string {
  return runtimePath("downloads", `${artifact.sha256.slice(0, 12)}-${basename(artifact.name)}`);
}

/** The path of the artifact's file, just hashed. It is downloaded unless it is there already. */
export function fetchArtifact(artifact: Artifact, options: Job & { to?: string } = {}): Promise<string> {
  const path = options.to ?? downloadPath(artifact);
  const job = { ...options, name: artifact.name };
  const work = async () => {
    if (existsSync(path) && (await hashFile(path, job)) === artifact.sha256) return path;
    await download(artifact, `${path}.part`, job);
    renameSync(`${path}.part`, path);
    return path;
  };
  return withLock(path, work, options);
}

/** Fills a folder beside `folder`, then renames it into place, so that half an install is never seen. */
export async function replaceFolder(folder: string, fill: (aside: string) => Promise<void>): Promise<void> {
  const [aside, old] = [`${folder}.new`, `${folder}.old`];
  const tidy = () => {
    for (const path of [aside, old]) rmSync(path, { recursive: true, force: true });
  };
  tidy();
  try {
    await fill(aside);
    if (existsSync(folder)) renameSync(folder, old);
    renameSync(aside, folder);
  } finally {
    tidy();
  }
}

function holds(folder: string, artifact: Artifact): boolean {
  const receipt = readReceipt(folder);
  if (!receipt || !("artifact" in receipt.origin) || receipt.origin.artifact.sha256 !== artifact.sha256) return false;
  return Object.entries(receipt.files).every(([name, sum]) => sum.startsWith("->") || existsSync(join(folder, name)));
}

/** Makes `folder` hold the unpacked archive. It does nothing when that is so already, unless told to do it `again`. */
export async function installArtifact(
  artifact: Artifact,
  folder: string,
  options: UnpackOptions & { again?: boolean } = {},
): Promise<void> {
  const done = () => !options.again && holds(folder, artifact);
  const work = async () => {
    if (done()) return;
    const archive = await fetchArtifact(artifact, options);
    if (!options.skip) requireDisk(folder, statSync(archive).size, `Unpacking ${artifact.name}`);
    await replaceFolder(folder, async (aside) => {
      await unpack(archive, aside, options);
      await writeReceipt(aside, { artifact, strip: options.strip }, { signal: options.signal });
    });
  };
  if (!done()) await withLock(folder, work, options);
}
