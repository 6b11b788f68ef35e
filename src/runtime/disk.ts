import { existsSync, statfsSync } from "node:fs";
import { dirname } from "node:path";
import { SatyrnError } from "../base/errors.ts";
import { formatBytes } from "../base/text.ts";

/** Refuses, before any of it is written, what would not fit on the disk that holds `path`. */
export function requireDisk(path: string, bytes: number, what: string): void {
  let folder = path;
  while (!existsSync(folder) && folder !== dirname(folder)) folder = dirname(folder);
  const { bavail, bsize } = statfsSync(folder);
  if (bavail * bsize >= bytes) return;
  throw new SatyrnError(
    `${what} needs ${formatBytes(bytes)} more disk space, and ${folder} has ${formatBytes(bavail * bsize)} free.`,
    "Free some disk space, or set SATYRN_HOME to a folder on a larger disk.",
  );
}
