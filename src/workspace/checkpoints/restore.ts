// Carries changes out on the project as it is now, without discarding what the person has done since.
import {
  chmodSync,
  existsSync,
  lstatSync,
  mkdirSync,
  rmdirSync,
  symlinkSync,
  unlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, resolve } from "node:path";
import { codeOf, messageOf, SatyrnError } from "../../base/errors.ts";
import { writeAtomic } from "../../base/files.ts";
import { CHECKPOINT_FILE_BYTES } from "../../config/checkpointed.ts";
import { realPath } from "../../guard/paths.ts";
import { hashOf } from "../hash.ts";
import { mergeBytes } from "./merge.ts";
import { contentOf, isFolder, isLink } from "./scan.ts";
import type { Change, Entry, Store } from "./store.ts";

export interface Outcome {
  restored: string[];
  removed: string[];
  /** Restored around the person's later edits. */
  merged: string[];
  /** `copy` is where the version that could not be restored was put instead. */
  left: { path: string; reason: string; copy?: string }[];
}

/** What is, or is to be, at a path. Undefined stands for nothing. */
interface State {
  mode: number;
  hash: string;
  read(): Buffer;
  merged?: boolean;
}

const EDITED = "you changed it since";
const same = (a: State | undefined, b: State | undefined) => a?.mode === b?.mode && a?.hash === b?.hash;
const isFile = (state: State | undefined): state is State => state !== undefined && !isFolder(state) && !isLink(state);
const folderState = (mode: number): State => ({ mode, hash: "", read: () => Buffer.alloc(0) });

/** Whether the way to `path` now leads through a link, and so to somewhere else. */
function isDiverted(path: string): boolean {
  let folder = dirname(path);
  while (!existsSync(folder)) folder = dirname(folder);
  return realPath(folder) !== folder || !lstatSync(folder).isDirectory();
}

function onDisk(path: string): State | undefined {
  const stats = isDiverted(path) ? undefined : lstatSync(path, { throwIfNoEntry: false });
  if (!stats || stats.isDirectory()) return stats && folderState(stats.mode);
  if (!(stats.isFile() || stats.isSymbolicLink()) || stats.size > CHECKPOINT_FILE_BYTES) throw new SatyrnError(EDITED);
  const read = () => contentOf(path, stats);
  return { mode: stats.mode, hash: hashOf(read()), read };
}

function stored(store: Store, entry: Entry | undefined): State | undefined {
  if (!entry || isFolder(entry)) return entry && folderState(entry.mode);
  if (!entry.hash) throw new SatyrnError("no copy was kept, as it was too large or unreadable");
  return { mode: entry.mode, hash: entry.hash, read: () => store.content(entry) };
}

/** `now`, with the change from `from` to `to` made on it. */
function carry(now: State | undefined, from: State | undefined, to: State | undefined): State | undefined {
  if (same(now, to)) return now;
  if (same(now, from)) return to;
  if (isFolder(now) && (isFolder(to) || (isFolder(from) && !to))) return to && now;
  if (!isFile(now) || !isFile(from) || !isFile(to)) throw new SatyrnError(now ? EDITED : "you deleted it since");
  const mode = now.mode === from.mode ? to.mode : now.mode;
  if (from.hash === to.hash) return { ...now, mode };
  const bytes = now.hash === from.hash ? to.read() : mergeBytes(from.read(), now.read(), to.read());
  if (!bytes) throw new SatyrnError("you changed the same lines since");
  return { mode, hash: hashOf(bytes), read: () => bytes, merged: true };
}

function put(path: string, state: State, replaces: boolean): void {
  if (isDiverted(path)) throw new SatyrnError("its folder has become a link or a file");
  const mode = state.mode & 0o7777;
  mkdirSync(isFolder(state) ? path : dirname(path), { recursive: true });
  if (isLink(state)) {
    symlinkSync(state.read(), path);
    return;
  }
  if (isFile(state) && replaces) writeAtomic(path, state.read());
  else if (isFile(state)) writeFileSync(path, state.read(), { flag: "wx", mode });
  // A folder stays open to its owner until it has been filled.
  chmodSync(path, isFolder(state) ? mode | 0o700 : mode);
}

/** Makes each change, from its `before` to its `after`. Versions that cannot be restored go under `aside`. */
export function restore(store: Store, changes: readonly Change[], aside: string): Outcome {
  const outcome: Outcome = { restored: [], removed: [], merged: [], left: [] };
  const byPath = new Map<string, Change[]>();
  for (const change of changes) byPath.set(change.path, [...(byPath.get(change.path) ?? []), change]);

  function leave(path: string, error: unknown): void {
    const wanted = byPath.get(path)?.at(-1)?.after;
    const copy = join(aside, path.replace(/\.\.\/|:/g, "_"));
    const reason = messageOf(error);
    try {
      const state = stored(store, wanted);
      if (isFile(state)) writeAtomic(copy, state.read(), { mode: 0o600 });
      outcome.left.push(isFile(state) ? { path, reason, copy } : { path, reason });
    } catch {
      outcome.left.push({ path, reason });
    }
  }

  /** Runs a stage for each item, and returns what it gave for those where it did not fail. */
  function each<T extends { path: string }, U>(items: readonly T[], stage: (item: T) => U | undefined): U[] {
    return items.flatMap((item) => {
      try {
        return stage(item) ?? [];
      } catch (error) {
        leave(item.path, error);
        return [];
      }
    });
  }

  const paths = [...byPath.keys()].sort().map((path) => ({ path, absolute: resolve(store.project, path) }));
  const steps = each(paths, ({ path, absolute }) => {
    const own = byPath.get(path) ?? [];
    if (own.some(({ late }) => late)) throw new SatyrnError("it changed after the turn was cut off");
    const states = own.map(({ before, after }) => [stored(store, before), stored(store, after)]);
    const now = onDisk(absolute);
    const goal = states.reduce((state, [from, to]) => carry(state, from, to), now);
    // Nothing is removed for the sake of a copy that turns out to be damaged.
    goal?.read();
    const replaces = (isFile(now) && isFile(goal)) || (isFolder(now) && isFolder(goal));
    if (now && isFolder(now) && !same(now, goal)) chmodSync(absolute, now.mode | 0o700);
    return same(now, goal) ? undefined : { path, absolute, now, goal, replaces };
  });

  const cleared = each(steps.toReversed(), (step) => {
    if (!step.now || step.replaces) return step;
    try {
      (isFolder(step.now) ? rmdirSync : unlinkSync)(step.absolute);
    } catch (error) {
      // A new folder that now holds something else stays, without a word.
      if (codeOf(error) === "ENOTEMPTY" && !step.goal) return undefined;
      throw error;
    }
    return step;
  });
  const done = each(cleared.toReversed(), (step) => {
    if (step.goal) put(step.absolute, step.goal, step.replaces);
    return step;
  });
  for (const { path, absolute, now, goal } of done) {
    if (goal && isFolder(goal)) chmodSync(absolute, goal.mode & 0o7777);
    const list = goal ? (goal.merged ? outcome.merged : outcome.restored) : outcome.removed;
    list.push(isFolder(goal ?? now) ? `${path}/` : path);
  }
  return outcome;
}
