import { lstatSync, readdirSync, type Stats } from "node:fs";
import { basename, join, relative } from "node:path";
import { CHECKPOINT_FILE_BYTES, isCheckpointed } from "../config/checkpointed.ts";
import { isSecretFileName } from "./secrets.ts";
import type { Touched } from "./shell/analyse.ts";

/** What tools make again in a moment, without a network. */
const CACHE = /^(__pycache__|\.(pytest|mypy|ruff)_cache|\.turbo|\.parcel-cache|.*\.pyc)$/;
const MOST_ENTRIES = 200_000;

function inspect(path: string): { stats?: Stats; names: string[] } {
  try {
    const stats = lstatSync(path);
    return { stats, names: stats.isDirectory() ? readdirSync(path) : [] };
  } catch {
    return { names: [] };
  }
}

/** The first file, at or under `path` in the project, that undo could not bring back after this. */
export function firstLoss(folder: string, path: string, { touch, only }: Touched): string | undefined {
  const queue = [{ path, taken: !only }];
  for (const entry of queue) {
    const name = basename(entry.path);
    if (CACHE.test(name)) continue;
    const taken = entry.taken || !!only?.(name);
    const { stats, names } = inspect(entry.path);
    const shown = relative(folder, entry.path);
    if (taken && stats?.isFile()) {
      if (stats.size > CHECKPOINT_FILE_BYTES) return shown;
      if (touch === "delete" && (!isCheckpointed(shown) || isSecretFileName(name))) return shown;
    }
    if (touch !== "delete") break;
    if (queue.length > MOST_ENTRIES) return `all of ${relative(folder, path) || "the project"}`;
    for (const inner of names) queue.push({ path: join(entry.path, inner), taken });
  }
  return undefined;
}
