import { randomUUID } from "node:crypto";
import { mkdirSync, readdirSync, renameSync, rmdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { codeOf } from "./errors.ts";
import { type Identity, identify, isRunning } from "./identity.ts";
import type { Progress } from "./progress.ts";

// A lock is a folder that holds one file, named after its owner. It appears in one rename, and only an empty one can be
// removed, so two takers of a dead owner's lock cannot both win. Having no heartbeat, it is free as soon as its owner
// is killed, and stays held while a laptop sleeps.

const TAKEN = ["ENOTEMPTY", "EEXIST", ...(process.platform === "win32" ? ["EPERM"] : [])];

let self: Identity | undefined;

function take(lock: string, owner: string): boolean {
  const aside = join(dirname(lock), `.lock-${owner}`);
  mkdirSync(aside, { recursive: true });
  try {
    writeFileSync(join(aside, owner), "");
    renameSync(aside, lock);
    return true;
  } catch (error) {
    rmSync(aside, { recursive: true, force: true });
    if (TAKEN.includes(codeOf(error) ?? "")) return false;
    throw error;
  }
}

function release(lock: string, owners: readonly string[]): void {
  for (const owner of owners) rmSync(join(lock, owner), { force: true });
  try {
    rmdirSync(lock);
  } catch (error) {
    if (![...TAKEN, "ENOENT"].includes(codeOf(error) ?? "")) throw error;
  }
}

/** The pid that holds the lock. A lock whose owner has died is released. */
function holder(lock: string): number | undefined {
  let owners: string[];
  try {
    owners = readdirSync(lock);
  } catch (error) {
    if (codeOf(error) === "ENOENT") return undefined;
    throw error;
  }
  for (const owner of owners) {
    const [pid, birth = ""] = owner.split("_");
    if (isRunning({ pid: Number(pid), birth })) return Number(pid);
  }
  release(lock, owners);
  return undefined;
}

/** Runs `work` while nothing else holds `<path>.lock`, in any process. `path` need not exist. Not re-entrant. */
export async function withLock<T>(
  path: string,
  work: () => T | Promise<T>,
  { progress, signal }: { progress?: Progress; signal?: AbortSignal } = {},
): Promise<T> {
  const lock = `${path}.lock`;
  self ??= identify(process.pid);
  const owner = `${process.pid}_${self?.birth}_${randomUUID()}`;
  for (let waits = 0; !take(lock, owner); ) {
    const pid = holder(lock);
    if (++waits === 10 && pid) progress?.note(`Waiting for another satyrn (process ${pid}) to finish with ${path}`);
    await sleep(pid ? Math.min(waits * 10, 250) : Math.min(waits, 250), undefined, { signal });
  }
  try {
    return await work();
  } finally {
    release(lock, [owner]);
  }
}
