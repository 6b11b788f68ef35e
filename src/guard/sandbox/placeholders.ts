import { mkdirSync, rmdirSync } from "node:fs";
import { join } from "node:path";
import { afterExit } from "../../base/family.ts";
import { PROTECTED } from "../paths.ts";

/**
 * bubblewrap can protect only a name that exists, so while commands run an empty folder holds each missing one.
 * git does not show an empty folder, and one that the person has filled meanwhile is not removed.
 */
export class Placeholders {
  private readonly held = new Map<string, () => void>();

  constructor(private readonly folder: string) {}

  hold(): void {
    for (const name of PROTECTED) {
      try {
        mkdirSync(join(this.folder, name));
        this.held.set(name, afterExit(["rmdir", join(this.folder, name)]));
      } catch {
        // It exists, or the project is not writable at all.
      }
    }
  }

  holds(name: string): boolean {
    return this.held.has(name);
  }

  release(): void {
    for (const [name, cancel] of this.held) {
      try {
        rmdirSync(join(this.folder, name));
      } catch {
        // It is the person's now.
      }
      cancel();
    }
    this.held.clear();
  }
}
