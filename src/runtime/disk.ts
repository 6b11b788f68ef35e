import { existsSync, statfsSync } from "node:fs";
import { dirname } from "node:path";
import { SatyrnError } from "../base/errors.ts";
import { formatBytes } from "../base/text.ts";

function nearestFolder(path: string): string {
  return existsSync(path) || path === dirname(path) ? path : nearestFolder(dirname(path));
}

/** Free bytes on the disk that holds `path`, which need not exist. */
export function freeDisk(path: string): number {
  const { bavail, bsize } = statfsSync(nearestFolder(path));
  return bavail * bsize;
}

/** Refuses, before any of it is written, what would not fit on the disk that holds `path`. */
export function requireDisk(path: string, bytes: number, what: string): void {
  if (freeDisk(path) >= bytes) return;
  throw new SatyrnError(
    `${what} needs ${formatBytes(bytes)} more disk space, and ${nearestFolder(path)} has ${formatBytes(freeDisk(path))} free.`,
    "Free some disk space, or set SATYRN_HOME to a folder on a larger disk.",
  );
}
