import { existsSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { readRecord } from "../../base/files.ts";
import type { Store } from "./store.ts";

const KEPT_TURNS = 50;
/** Pruning reads every record, so it waits until there is a batch to drop. */
const SPARE_TURNS = 10;
const KEPT_BYTES = 2_000_000_000;
const DAY_MS = 86_400_000;
const KEPT_DAYS = 30;
/** A newer pack may belong to a scan that has not recorded it yet. */
const GRACE_MS = 60_000;

const ageOf = (path: string) => Date.now() - (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0);

/** Whether a day has passed since this last said so for `folder`. The first day counts from the first call. */
function isDue(folder: string): boolean {
  const marker = join(folder, "pruned");
  const first = !existsSync(marker);
  if (!first && ageOf(marker) < DAY_MS) return false;
  writeFileSync(marker, "");
  return !first;
}

function pruneProject(store: Store): void {
  const needed = new Set(store.all("snapshots").flatMap(({ entries }) => entries.map(([, { pack }]) => pack)));
  let bytes = 0;
  for (const [newer, { id, changes }] of store.all("turns").toReversed().entries()) {
    const entries = changes.flatMap(({ before, after }) => [before, after]);
    bytes += entries.reduce((sum, entry) => sum + (entry?.pack ? entry.size : 0), 0);
    const old = newer >= KEPT_TURNS || bytes > KEPT_BYTES || ageOf(store.path("turns", id)) > KEPT_DAYS * DAY_MS;
    if (old && newer > 0) {
      store.remove("turns", id);
      rmSync(join(store.root, "left", id), { recursive: true, force: true });
    } else for (const entry of entries) needed.add(entry?.pack);
  }
  for (const pack of store.ids("packs")) {
    if (!needed.has(pack) && ageOf(store.path("packs", pack)) > GRACE_MS) store.remove("packs", pack);
  }
}

/** Drops the stores of projects that are long unused or gone, such as the worktrees of finished runs. */
function pruneOthers(stores: string): void {
  for (const entry of readdirSync(stores, { withFileTypes: true }).filter((entry) => entry.isDirectory())) {
    const root = join(stores, entry.name);
    const idle = Math.min(ageOf(root), ageOf(join(root, "running")));
    if (idle < DAY_MS) continue;
    const folder = readRecord<{ folder: string }>(join(root, "project.json"), Infinity)?.folder ?? "";
    if (idle > KEPT_DAYS * DAY_MS || !existsSync(folder)) rmSync(root, { recursive: true, force: true });
  }
}

/** Call it when a turn has ended. It does nothing on most calls. */
export function prune(store: Store): void {
  const idle = store.ids("running").length === 0;
  if (idle && (isDue(store.root) || store.ids("turns").length > KEPT_TURNS + SPARE_TURNS)) pruneProject(store);
  if (isDue(dirname(store.root))) pruneOthers(dirname(store.root));
}
