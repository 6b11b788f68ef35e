import { existsSync, utimes } from "node:fs";
import { homedir } from "node:os";
import { relative, resolve, sep } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isInside } from "../../base/files.ts";
import { realPath } from "../../guard/paths.ts";
import { diffChanges, netChanges } from "./changes.ts";
import { closeDeadTurns, closeTurn, HEARTBEAT_MS, redo, undo } from "./history.ts";
import { prune } from "./prune.ts";
import type { Report } from "./report.ts";
import { changesBetween, differingPaths, type Snapshot, scan, withChanges } from "./scan.ts";
import { type Baseline, type Change, type Entry, newId, Store } from "./store.ts";

interface OpenTurn {
  id: string;
  label: string;
  changes: Change[];
  heartbeat: NodeJS.Timeout;
  /** The project before the action under way. Undefined between actions. */
  before?: Snapshot;
}

/** A snapshot is stored anew once this share of it is out of date. */
const MAX_DRIFT = 0.02;
const MAX_LABEL = 80;
/** Copying holds the event loop, so a request that is about to be sent gets this long to go out. */
const HEAD_START_MS = 20;

/** Records what turns change in one folder. Calls take effect one at a time, in order. */
export class Checkpoints {
  private readonly store: Store;
  private readonly pinned = new Set<string>();
  private readonly ended: string[] = [];
  private turn: OpenTurn | undefined;
  private saved: { id: string; entries: Map<string, Entry> } | undefined;
  private latest: Snapshot | undefined;
  private copied = false;
  private queue: Promise<unknown> = Promise.resolve();

  constructor(folder: string) {
    this.store = new Store(realPath(resolve(folder)));
  }

  /** Whether the project is past the limits, so that undo covers only part of what a command might change. */
  get partial(): boolean {
    return this.latest?.partial === true;
  }

  /** Copies the project ahead of time, so that `begin` only has to look at it. Never rejects. */
  prepare(signal?: AbortSignal): Promise<void> {
    return this.inOrder(async () => {
      // A home folder is too much to copy for what may be only a question.
      if (this.copied || isInside(this.store.project, homedir())) return;
      await sleep(HEAD_START_MS, undefined, { signal });
      this.baseline(await this.look(signal));
    }).catch(() => {});
  }

  /**
   * Call it before each action that may change files; the first call opens the turn. `paths` are absolute, and are
   * covered even in a folder that checkpoints leave out.
   */
  begin(label: string, paths: readonly string[] = []): Promise<void> {
    return this.inOrder(async () => {
      for (const path of paths) this.pinned.add(relative(this.store.project, realPath(path)).replaceAll(sep, "/"));
      if (!this.turn) await closeDeadTurns(this.store);
      this.turn ??= this.open(label);
      await this.record(this.turn, true);
    });
  }

  /** Call it after each such action: what changes from now until the next `begin` is the person's own work. */
  pause(): Promise<string[]> {
    return this.inOrder(() => this.catchUp(false));
  }

  /** The files that the turn has changed so far. */
  changed(): Promise<string[]> {
    return this.inOrder(() => this.catchUp(true));
  }

  /** Closes the turn, and returns the files that it changed. */
  end(): Promise<string[]> {
    return this.inOrder(async () => {
      const changed = await this.catchUp(false);
      if (!this.turn) return changed;
      const { id, label, changes, heartbeat } = this.turn;
      this.turn = undefined;
      clearInterval(heartbeat);
      closeTurn(this.store, id, label, changes);
      this.ended.push(id);
      prune(this.store);
      return changed;
    });
  }

  undo(): Promise<Report> {
    return this.inOrder(() => undo(this.store));
  }

  redo(): Promise<Report> {
    return this.inOrder(() => redo(this.store));
  }

  /** A unified diff of what this instance's turns changed and undo has not put back, without secret files' contents. */
  diff(): Promise<string> {
    return this.inOrder(async () => {
      await this.catchUp(true);
      const standing = this.ended.flatMap((id) => {
        const turn = this.store.load("turns", id);
        const undone = new Set(turn?.undone?.paths);
        return turn?.changes.filter(({ path }) => !undone.has(path)) ?? [];
      });
      return diffChanges(this.store, [...standing, ...(this.turn?.changes ?? [])]);
    });
  }

  private inOrder<T>(work: () => Promise<T>): Promise<T> {
    const result = this.queue.then(work);
    this.queue = result.catch(() => {});
    return result;
  }

  private open(request: string): OpenTurn {
    const id = newId();
    const line = request.trim().replace(/\s+/g, " ");
    const label = line.length > MAX_LABEL ? `${line.slice(0, MAX_LABEL - 3)}...` : line;
    const beat = () => utimes(this.store.path("running", id), new Date(), new Date(), () => {});
    return { id, label, changes: [], heartbeat: setInterval(beat, HEARTBEAT_MS).unref() };
  }

  private async catchUp(goesOn: boolean): Promise<string[]> {
    if (this.turn?.before) await this.record(this.turn, goesOn);
    return netChanges(this.turn?.changes ?? []).map(({ path }) => path);
  }

  /** Adds what the action under way has changed, and stores enough to undo the turn should this process be killed. */
  private async record(turn: OpenTurn, goesOn: boolean): Promise<void> {
    const now = await this.look();
    if (turn.before) turn.changes = withChanges(turn.changes, changesBetween(turn.before, now));
    turn.before = goesOn ? now : undefined;
    const baseline = turn.before && this.baseline(turn.before);
    this.store.save("running", turn.id, { pid: process.pid, label: turn.label, changes: turn.changes, baseline });
  }

  private async look(signal?: AbortSignal): Promise<Snapshot> {
    this.store.create();
    const id = this.latest ? undefined : this.store.ids("snapshots").at(-1);
    if (id) this.saved = { id, entries: new Map(this.store.load("snapshots", id)?.entries) };
    this.latest = await scan(this.store, (this.latest ?? this.saved)?.entries ?? new Map(), this.pinned, signal);
    this.copied ||= !signal?.aborted;
    return this.latest;
  }

  /** Describes a snapshot by how it differs from the stored one, which is far less to write in a large project. */
  private baseline({ entries, unlisted, pinned }: Snapshot): Baseline {
    const rest = { unlisted: [...unlisted], pinned: [...pinned] };
    if (this.saved && existsSync(this.store.path("snapshots", this.saved.id))) {
      const paths = differingPaths(this.saved.entries, entries);
      const drift: Baseline["drift"] = paths.map((path) => [path, entries.get(path) ?? null]);
      if (drift.length <= entries.size * MAX_DRIFT) return { snapshot: this.saved.id, drift, ...rest };
    }
    const inUse = new Set(this.store.all("running").map(({ baseline }) => baseline?.snapshot));
    const outdated = this.store.ids("snapshots").filter((id) => !inUse.has(id));
    this.saved = { id: newId(), entries };
    this.store.save("snapshots", this.saved.id, { entries: [...entries] });
    for (const id of outdated) this.store.remove("snapshots", id);
    return { snapshot: this.saved.id, drift: [], ...rest };
  }
}

export function openCheckpoints(folder: string): Checkpoints {
  return new Checkpoints(folder);
}
