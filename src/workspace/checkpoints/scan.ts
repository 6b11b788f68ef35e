import { constants, existsSync, lstatSync, readdirSync, readFileSync, readlinkSync, type Stats } from "node:fs";
import { join, posix, resolve } from "node:path";
import { setImmediate } from "node:timers/promises";
import { codeOf } from "../../base/errors.ts";
import { readText } from "../../base/files.ts";
import { BUILD_FOLDERS, CHECKPOINT_FILE_BYTES, TOOL_FOLDERS } from "../../config/checkpointed.ts";
import { runtimePath } from "../../config/paths.ts";
import { hashOf } from "../hash.ts";
import type { Change, Entry, Store } from "./store.ts";

export interface Snapshot {
  /** By path from the project's folder, with forward slashes. */
  entries: Map<string, Entry>;
  /** What was not looked into, so that nothing is known of what it holds. */
  unlisted: Set<string>;
  /** Files that were looked for wherever they are, because a tool was about to write them. */
  pinned: Set<string>;
  /** Whether a limit on the whole project left something out. */
  partial?: boolean;
}

const MAX_ENTRIES = 200_000;
/** Files above and below `SMALL` each have this much room, so that data cannot crowd out source. */
const ROOM_BYTES = 500_000_000;
const SMALL = 1_000_000;
/** How long a scan holds the event loop, since a reply may be streaming. */
const SLICE_MS = 25;

export const isFolder = (entry?: { mode: number }) => ((entry?.mode ?? 0) & constants.S_IFMT) === constants.S_IFDIR;
export const isLink = (entry?: { mode: number }) => ((entry?.mode ?? 0) & constants.S_IFMT) === constants.S_IFLNK;

export function contentOf(path: string, entry: { mode: number }): Buffer {
  return isLink(entry) ? readlinkSync(path, "buffer") : readFileSync(path);
}

/** File systems stamp by a clock that ticks every few milliseconds, or on some every two seconds. */
function isFresh({ ctimeMs }: Stats): boolean {
  return Math.abs(Date.now() - ctimeMs) < (ctimeMs % 10 === 0 ? 2100 : 25);
}

/** Whether a folder with a build folder's name really is one: it says so, or a .gitignore above names it. */
function isGenerated(project: string, path: string): boolean {
  if (["CACHEDIR.TAG", "pyvenv.cfg"].some((mark) => existsSync(join(project, path, mark)))) return true;
  const name = posix.basename(path);
  for (let folder = posix.dirname(path); ; folder = posix.dirname(folder)) {
    const rules = readText(join(project, folder, ".gitignore"))?.split("\n") ?? [];
    const way = posix.relative(folder, path);
    const forms = [name, `**/${name}`, way, `/${way}`];
    const named = (prefix: string) =>
      rules.some((rule) => forms.some((form) => rule.trim().replace(/\/$/, "") === prefix + form));
    if (named("!")) return false;
    if (named("")) return true;
    if (folder === ".") return false;
  }
}

/**
 * Lists the project, shallow folders first, and copies to the store what has changed since `previous`. An aborted scan
 * is good only as the next one's `previous`.
 */
export async function scan(
  store: Store,
  previous: ReadonlyMap<string, Entry>,
  pinned: ReadonlySet<string>,
  signal?: AbortSignal,
): Promise<Snapshot> {
  const snapshot: Snapshot = { entries: new Map(), unlisted: new Set(), pinned: new Set(pinned) };
  const packs = new Set(store.ids("packs"));
  const room = { small: ROOM_BYTES, large: ROOM_BYTES };
  const runtime = runtimePath();

  function hasRoom(size: number): boolean {
    const kind = size > SMALL ? "large" : "small";
    const fits = size <= room[kind];
    if (fits) room[kind] -= size;
    else snapshot.partial = true;
    return fits;
  }

  /** Runs a look at the project. What vanished is absent, and what cannot be read is unknown. */
  function attempt<T>(path: string, look: () => T): T | undefined {
    try {
      return look();
    } catch (error) {
      if (codeOf(error) !== "ENOENT" && codeOf(error) !== "ENOTDIR") snapshot.unlisted.add(path);
      return undefined;
    }
  }

  function addFile(path: string, absolute: string, stats: Stats): void {
    const { mode, size } = stats;
    const stamp = stats.mtimeMs + stats.ctimeMs;
    const old = previous.get(path);
    const stored = old?.pack !== undefined && packs.has(old.pack);
    const wanted = size <= CHECKPOINT_FILE_BYTES && (pinned.has(path) || hasRoom(size));
    if (old?.stamp === stamp && old.size === size && old.mode === mode && !old.fresh && (stored || !wanted)) {
      snapshot.entries.set(path, old);
      return;
    }
    const entry: Entry = isFresh(stats) ? { mode, size, stamp, fresh: true } : { mode, size, stamp };
    const bytes = wanted ? attempt(path, () => contentOf(absolute, stats)) : undefined;
    if (bytes) {
      const hash = hashOf(bytes);
      const { pack, at } = stored && old.hash === hash ? old : store.keep(bytes);
      Object.assign(entry, { size: bytes.length, hash, pack, at });
    }
    snapshot.entries.set(path, entry);
  }

  function isLeftOut(path: string, name: string, absolute: string): boolean {
    if (TOOL_FOLDERS.has(name) || absolute === runtime) return true;
    return BUILD_FOLDERS.has(name) && attempt(path, () => isGenerated(store.project, path)) === true;
  }

  const folders = [""];
  let pause = performance.now() + SLICE_MS;
  for (const folder of folders) {
    if (signal?.aborted) break;
    const base = join(store.project, folder, "/");
    const names = snapshot.entries.size < MAX_ENTRIES ? attempt(folder, () => readdirSync(base)) : undefined;
    if (snapshot.entries.size + (names?.length ?? 1) > MAX_ENTRIES) {
      snapshot.unlisted.add(folder);
      snapshot.partial = true;
      continue;
    }
    for (const name of names ?? []) {
      const [path, absolute] = [folder ? `${folder}/${name}` : name, base + name];
      const stats = attempt(path, () => lstatSync(absolute));
      if (stats?.isFile() || stats?.isSymbolicLink()) addFile(path, absolute, stats);
      else if (!stats?.isDirectory() || isLeftOut(path, name, absolute)) snapshot.unlisted.add(path);
      else {
        const old = previous.get(path);
        snapshot.entries.set(path, old?.mode === stats.mode ? old : { mode: stats.mode, size: 0, stamp: 0 });
        folders.push(path);
      }
      if (snapshot.entries.size % 32 === 0 && performance.now() > pause) {
        await setImmediate();
        if (signal?.aborted) break;
        pause = performance.now() + SLICE_MS;
      }
    }
  }
  for (const path of pinned) {
    const absolute = resolve(store.project, path);
    const stats = snapshot.entries.has(path) ? undefined : attempt(path, () => lstatSync(absolute));
    if (stats?.isFile()) addFile(path, absolute, stats);
  }
  store.flush();
  return signal?.aborted ? { ...snapshot, entries: new Map([...previous, ...snapshot.entries]) } : snapshot;
}

export function sameEntry(a: Entry | undefined, b: Entry | undefined): boolean {
  return a?.mode === b?.mode && a?.size === b?.size && (a?.hash && b?.hash ? a.hash === b.hash : a?.stamp === b?.stamp);
}

/** Whether a snapshot without `path` shows that it was not there, and not merely that it was not looked for. */
function showsAbsent({ unlisted, pinned }: Snapshot, path: string): boolean {
  if (pinned.has(path)) return !unlisted.has(path);
  if (path.startsWith("../") || /^\w:/.test(path)) return false;
  for (let way = path; !unlisted.has(way); way = way.slice(0, Math.max(way.lastIndexOf("/"), 0))) {
    if (way === "") return true;
  }
  return false;
}

/** The paths whose entries are not the very same. A scan keeps the entry of a file that has not changed. */
export function differingPaths(earlier: ReadonlyMap<string, Entry>, later: ReadonlyMap<string, Entry>): string[] {
  const paths: string[] = [];
  let shared = 0;
  for (const [path, entry] of later) {
    const old = earlier.get(path);
    if (old) shared++;
    if (old !== entry) paths.push(path);
  }
  return shared === earlier.size ? paths : paths.concat([...earlier.keys()].filter((path) => !later.has(path)));
}

export function changesBetween(earlier: Snapshot, later: Snapshot): Change[] {
  return differingPaths(earlier.entries, later.entries).flatMap((path) => {
    const [before, after] = [earlier.entries.get(path), later.entries.get(path)];
    const known = (before || showsAbsent(earlier, path)) && (after || showsAbsent(later, path));
    return known && !sameEntry(before, after) ? [{ path, before, after }] : [];
  });
}

/** `changes` after `more`. Two changes to a path become one unless the person changed it in between. */
export function withChanges(changes: readonly Change[], more: readonly Change[]): Change[] {
  const all = changes.map((change) => ({ ...change }));
  const latest = new Map(all.map((change) => [change.path, change]));
  for (const change of more) {
    const last = latest.get(change.path);
    if (last && !change.late && sameEntry(last.after, change.before)) last.after = change.after;
    else all.push(change);
  }
  return all.filter(({ before, after }) => !sameEntry(before, after));
}
