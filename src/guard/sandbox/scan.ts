import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { PROTECTED } from "../paths.ts";
import type { Withheld } from "../rules.ts";
import { isSecretFileName, SECRET_FOLDERS } from "../secrets.ts";

/** Installed packages hold test keys by the hundred, and none of the person's own. */
const SKIPPED = new Set(["node_modules", "site-packages", "__pycache__", ".venv", ".tox", ".cache", ".runtime"]);
const MOST_FOLDERS = 50_000;
/** A file system's clock is coarse, so a listing this fresh may have missed a change with the same time. */
const SETTLE_MS = 50;

export interface Found {
  secrets: string[];
  guarded: string[];
  /** What a rule keeps from being read. */
  withheld: string[];
}

interface Listing extends Found {
  changed: number;
  folders: string[];
}

/** Finds secret, protected and withheld files. It lists a folder again only once that has changed. */
export class Scanner {
  private readonly listings = new Map<string, Listing>();

  constructor(private readonly rules?: Withheld) {}

  list(folder: string): Listing {
    const listing: Listing = { changed: Number.NaN, folders: [], secrets: [], guarded: [], withheld: [] };
    try {
      const changed = statSync(folder).ctimeMs;
      const known = this.listings.get(folder);
      if (known?.changed === changed) return known;
      if (Date.now() - changed > SETTLE_MS) listing.changed = changed;
      for (const entry of readdirSync(folder, { withFileTypes: true })) {
        const { name } = entry;
        const secret = entry.isDirectory() ? SECRET_FOLDERS.includes(name) : isSecretFileName(name);
        if (this.rules?.matches(join(folder, name))) listing.withheld.push(join(folder, name));
        else if (secret) listing.secrets.push(join(folder, name));
        else if (PROTECTED.includes(name)) listing.guarded.push(join(folder, name));
        else if (entry.isDirectory() && !SKIPPED.has(name)) listing.folders.push(join(folder, name));
      }
      this.listings.set(folder, listing);
    } catch {
      // What satyrn cannot list, a command cannot list either.
    }
    return listing;
  }

  /** Searches each of `roots` in turn, the shallowest folders first. */
  search(roots: readonly string[], except: string): Found {
    const seen = new Map<string, Listing>();
    for (const root of roots) {
      const queue = [root];
      for (const folder of queue) {
        if (seen.has(folder) || folder === except || seen.size >= MOST_FOLDERS) continue;
        const listing = this.list(folder);
        seen.set(folder, listing);
        for (const inner of listing.folders) queue.push(inner);
      }
    }
    const all = [...seen.values()];
    return {
      secrets: all.flatMap(({ secrets }) => secrets),
      guarded: all.flatMap(({ guarded }) => guarded),
      withheld: all.flatMap(({ withheld }) => withheld),
    };
  }

  /** What the rules name by its path, which may lie where a search of the `trees` does not go. */
  searchNamed(trees: readonly string[], except: string): string[] {
    const { paths = [], starts = [] } = this.rules ?? {};
    return [
      ...paths,
      ...this.search(
        starts.filter((start) => !trees.includes(start)),
        except,
      ).withheld,
    ];
  }
}
