// The turns on record: closing those whose process died, and walking back and forth through them.
import { existsSync, lstatSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { SatyrnError } from "../../base/errors.ts";
import { identify } from "../../base/identity.ts";
import { realPath } from "../../guard/paths.ts";
import type { Report } from "./report.ts";
import { restore } from "./restore.ts";
import { changesBetween, isFolder, type Snapshot, scan, withChanges } from "./scan.ts";
import { type Baseline, type Change, Store } from "./store.ts";

/** A running turn touches its record this often, which dates its death to within that. */
export const HEARTBEAT_MS = 500;
/** After this long without a heartbeat, a live process of the same id is another one. */
const SILENCE_MS = 120_000;

const lastBeat = (store: Store, id: string) =>
  statSync(store.path("running", id), { throwIfNoEntry: false })?.mtimeMs ?? 0;

function snapshotOf(store: Store, baseline: Baseline): Snapshot | undefined {
  const saved = store.load("snapshots", baseline.snapshot);
  if (!saved) return undefined;
  const entries = new Map(saved.entries);
  for (const [path, entry] of baseline.drift) {
    if (entry) entries.set(path, entry);
    else entries.delete(path);
  }
  return { entries, unlisted: new Set(baseline.unlisted), pinned: new Set(baseline.pinned) };
}

/** What the action that was under way changed. What changed after its last heartbeat may be the person's work. */
async function interruptedChanges(store: Store, baseline: Baseline | undefined, died: number): Promise<Change[]> {
  const before = baseline && snapshotOf(store, baseline);
  if (!before) return [];
  return changesBetween(before, await scan(store, before.entries, before.pinned)).map((change) => {
    const stats = change.after && !isFolder(change.after) && lstatSync(resolve(store.project, change.path));
    return stats && stats.ctimeMs > died + HEARTBEAT_MS * 1.5 ? { ...change, late: true } : change;
  });
}

/** Puts killed turns on record. Returns the ids of those that are still running. */
export async function closeDeadTurns(store: Store): Promise<string[]> {
  const live: string[] = [];
  for (const { id, pid, label, changes, baseline } of store.all("running")) {
    const beat = lastBeat(store, id);
    if (Date.now() - beat < SILENCE_MS && identify(pid)) live.push(id);
    else closeTurn(store, id, label, withChanges(changes, await interruptedChanges(store, baseline, beat)));
  }
  return live;
}

export function closeTurn(store: Store, id: string, label: string, changes: Change[]): void {
  if (changes.length > 0) store.save("turns", id, { label, changes });
  store.remove("running", id);
}

async function settledTurns(store: Store) {
  if ((await closeDeadTurns(store)).length > 0) {
    throw new SatyrnError("A turn is still running in this folder.", "Wait for it to end, or interrupt it.");
  }
  return store.all("turns");
}

export async function undo(store: Store): Promise<Report> {
  const found = (await settledTurns(store)).findLast(({ undone }) => !undone);
  if (!found) {
    throw new SatyrnError(
      `There is nothing to undo in ${store.project}.`,
      "Undo takes back turns that changed files there.",
    );
  }
  const { id, label, changes } = found;
  const reversed = changes.toReversed().map((change) => ({ ...change, before: change.after, after: change.before }));
  const outcome = restore(store, reversed, join(store.root, "left", id, "before"));
  const left = new Set(outcome.left.map(({ path }) => path));
  const paths = changes.map(({ path }) => path).filter((path) => !left.has(path));
  store.save("turns", id, { label, changes, undone: { at: Date.now(), paths } });
  return { action: "undo", label, ...outcome };
}

/** Makes again the turn that was undone last, unless a later turn has been built on its absence. */
export async function redo(store: Store): Promise<Report> {
  const turns = await settledTurns(store);
  const open = turns.slice(turns.findLastIndex(({ undone }) => !undone) + 1);
  const [found] = open.sort((a, b) => (b.undone?.at ?? 0) - (a.undone?.at ?? 0));
  if (!found)
    throw new SatyrnError("There is nothing to redo.", "Redo follows an undo, until another turn changes files.");
  const { id, label, changes, undone } = found;
  const paths = new Set(undone?.paths);
  const forward = changes.filter(({ path }) => paths.has(path));
  const outcome = restore(store, forward, join(store.root, "left", id, "after"));
  store.save("turns", id, { label, changes });
  return { action: "redo", label, ...outcome };
}

/** The nearest folder at or above `start` that satyrn has changed files in, within its repository. */
export function checkpointedFolder(start: string): string {
  for (let folder = realPath(resolve(start)); ; folder = dirname(folder)) {
    const store = new Store(folder);
    if (store.ids("turns").length + store.ids("running").length > 0) return folder;
    if (existsSync(join(folder, ".git")) || [folder, homedir()].includes(dirname(folder))) return start;
  }
}
