import { randomUUID } from "node:crypto";
import { mkdirSync, readdirSync, rmdirSync } from "node:fs";
import { join } from "node:path";
import { codeOf } from "../../base/errors.ts";
import { afterExit } from "../../base/family.ts";
import { identify, isRunning } from "../../base/identity.ts";
import { PROTECTED } from "../paths.ts";

const CLAIM = /^satyrn-sandbox_(\d+)_([^_]+)_/;

function attempt(change: () => unknown): string | undefined {
  try {
    change();
    return undefined;
  } catch (error) {
    return codeOf(error);
  }
}

/** Whether `place` is now a placeholder with this claim in it. It is not when it holds the person's files. */
function stake(place: string, claim: string): boolean {
  if (attempt(() => mkdirSync(place)) === "EEXIST") {
    let isPlaceholder = false;
    const failure = attempt(() => (isPlaceholder = readdirSync(place).every((name) => CLAIM.test(name))));
    if (!isPlaceholder && failure !== "ENOENT") return false;
  }
  return [undefined, "EEXIST"].includes(attempt(() => mkdirSync(join(place, claim), { recursive: true })));
}

/** Removes the claims of processes that could not do it themselves, as after a power cut. */
function sweep(place: string): void {
  for (const name of readdirSync(place)) {
    const [, pid, birth] = CLAIM.exec(name) ?? [];
    if (birth && !isRunning({ pid: Number(pid), birth })) rmdirSync(join(place, name));
  }
}

/**
 * bubblewrap can protect only a name that exists, so while commands run a folder holds each missing one. Each sandbox
 * that relies on it keeps an empty folder of its own inside, so only the last can remove it. git shows no folder
 * without files, and one that the person has filled meanwhile stays.
 */
export class Placeholders {
  private readonly held = new Map<string, () => void>();
  private claim = "";

  constructor(private readonly folder: string) {}

  hold(): void {
    this.claim ||= `satyrn-sandbox_${process.pid}_${identify(process.pid)?.birth}_${randomUUID().slice(0, 8)}`;
    for (const name of PROTECTED) {
      const place = join(this.folder, name);
      if (stake(place, this.claim) && !this.held.has(name)) {
        this.held.set(name, afterExit(["rmdir", join(place, this.claim), place]));
      }
    }
  }

  holds(name: string): boolean {
    return this.held.has(name);
  }

  release(): void {
    for (const [name, cancel] of this.held) {
      const place = join(this.folder, name);
      attempt(() => rmdirSync(join(place, this.claim)));
      attempt(() => sweep(place));
      attempt(() => rmdirSync(place));
      cancel();
    }
    this.held.clear();
  }
}
