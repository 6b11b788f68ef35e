// One project's checkpoints on disk: file contents in packs, listings in snapshots, and a record for each turn.
import { createHash, randomBytes } from "node:crypto";
import { closeSync, existsSync, mkdirSync, openSync, readdirSync, readSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { SatyrnError } from "../../base/errors.ts";
import { readRecord, writeAtomic } from "../../base/files.ts";
import { runtimePath } from "../../config/paths.ts";
import { hashOf } from "../hash.ts";

/** A file, link or folder at one moment. A link's content is its target. */
export interface Entry {
  /** As `lstat` gives it, with the kind. */
  mode: number;
  size: number;
  /** The sum of its times, which changes whenever the content may have. */
  stamp: number;
  /** Written too lately for the stamp to show a further change. */
  fresh?: true;
  /** These three are absent when no copy was kept. */
  hash?: string;
  pack?: string;
  at?: number;
}

export interface Change {
  path: string;
  before?: Entry;
  after?: Entry;
  /** Changed after the turn was killed, so perhaps by the person. */
  late?: true;
}

export interface Turn {
  label: string;
  /** In the order that they were made. A path recurs when the person changed it in between. */
  changes: Change[];
  /** When it was undone, and the paths that were put back. */
  undone?: { at: number; paths: string[] };
}

/** The project before the action under way: a stored snapshot, and how it differed from that. */
export interface Baseline {
  snapshot: string;
  drift: [string, Entry | null][];
  unlisted: string[];
  pinned: string[];
}

interface Records {
  turns: Turn;
  running: Turn & { pid: number; baseline?: Baseline };
  snapshots: { entries: [string, Entry][] };
}

/** A pack is deleted only once nothing in it is needed, so none should be large. */
const PACK_BYTES = 4_000_000;

let lastId = 0;

/** Ids sort by age. */
export function newId(): string {
  lastId = Math.max(lastId + 1, Date.now() * 1000);
  return `${lastId}-${randomBytes(3).toString("hex")}`;
}

export class Store {
  readonly project: string;
  readonly root: string;
  private filling: { id: string; parts: Buffer[]; size: number } | undefined;

  /** `project` is a real path. */
  constructor(project: string) {
    this.project = project;
    this.root = runtimePath("checkpoints", createHash("sha256").update(project).digest("hex").slice(0, 16));
  }

  /** The store holds copies of secret files, so only its owner may enter it. */
  create(): void {
    mkdirSync(runtimePath(), { recursive: true });
    mkdirSync(join(this.root, "packs"), { recursive: true, mode: 0o700 });
    if (!existsSync(join(this.root, "project.json")))
      this.write(join(this.root, "project.json"), { folder: this.project });
  }

  /** Oldest first. */
  ids(kind: keyof Records | "packs"): string[] {
    const folder = join(this.root, kind);
    const names = existsSync(folder) ? readdirSync(folder) : [];
    return names.flatMap((name) => /^(\d+-\w+)\.(json|pack)$/.exec(name)?.[1] ?? []).sort();
  }

  path(kind: keyof Records | "packs", id: string): string {
    return join(this.root, kind, `${id}.${kind === "packs" ? "pack" : "json"}`);
  }

  load<K extends keyof Records>(kind: K, id: string): Records[K] | undefined {
    return readRecord<Records[K]>(this.path(kind, id));
  }

  all<K extends keyof Records>(kind: K): (Records[K] & { id: string })[] {
    return this.ids(kind).flatMap((id) => {
      const record = this.load(kind, id);
      return record ? [{ ...record, id }] : [];
    });
  }

  save<K extends keyof Records>(kind: K, id: string, record: Records[K]): void {
    mkdirSync(join(this.root, kind), { recursive: true, mode: 0o700 });
    this.write(this.path(kind, id), record);
  }

  remove(kind: keyof Records | "packs", id: string): void {
    rmSync(this.path(kind, id), { force: true });
  }

  /** Adds bytes to a pack, which is on disk after the next `flush`. */
  keep(bytes: Buffer): { pack: string; at: number } {
    if (this.filling && this.filling.size + bytes.length > PACK_BYTES) this.flush();
    this.filling ??= { id: newId(), parts: [], size: 0 };
    const place = { pack: this.filling.id, at: this.filling.size };
    this.filling.parts.push(bytes);
    this.filling.size += bytes.length;
    return place;
  }

  flush(): void {
    const pack = this.filling;
    this.filling = undefined;
    if (pack) writeFileSync(this.path("packs", pack.id), Buffer.concat(pack.parts), { mode: 0o600 });
  }

  content({ pack = "", at, size, hash }: Entry): Buffer {
    const bytes = Buffer.alloc(size);
    if (existsSync(this.path("packs", pack))) {
      const file = openSync(this.path("packs", pack), "r");
      try {
        readSync(file, bytes, 0, size, at ?? 0);
      } finally {
        closeSync(file);
      }
    }
    if (hashOf(bytes) !== hash) throw new SatyrnError("its stored copy is damaged");
    return bytes;
  }

  /** Without `writeRecord`'s indentation, which would double the size of a large snapshot. */
  private write(path: string, record: object): void {
    writeAtomic(path, JSON.stringify({ format: 1, ...record }), { mode: 0o600 });
  }
}
