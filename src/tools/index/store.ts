import { mkdirSync, rmSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { type Database, openDatabase } from "../../base/database.ts";
import { codeOf, SatyrnError } from "../../base/errors.ts";
import type { EmbedderSettings } from "../../config/schema/lookup.ts";
import { hashOf } from "../../workspace/hash.ts";
import type { Chunk } from "./chunks.ts";
import { termsOf } from "./terms.ts";

const MIGRATIONS = [
  `CREATE TABLE embedder (only INTEGER PRIMARY KEY CHECK (only = 1), source TEXT NOT NULL, identity TEXT NOT NULL);
   CREATE TABLE files (id INTEGER PRIMARY KEY, path TEXT NOT NULL UNIQUE, stamp TEXT NOT NULL, left_out TEXT);
   CREATE TABLE chunks (
     id INTEGER PRIMARY KEY AUTOINCREMENT, file INTEGER NOT NULL REFERENCES files ON DELETE CASCADE, hash TEXT NOT NULL,
     start INTEGER NOT NULL, end INTEGER NOT NULL, title TEXT NOT NULL, text TEXT NOT NULL);
   CREATE INDEX chunks_by_file ON chunks (file, hash);
   CREATE INDEX chunks_by_hash ON chunks (hash);
   CREATE VIRTUAL TABLE words USING fts5 (
     heading, body, content = '', contentless_delete = 1, tokenize = 'porter unicode61 remove_diacritics 2');
   CREATE TRIGGER forget_words AFTER DELETE ON chunks BEGIN DELETE FROM words WHERE rowid = old.id; END;
   CREATE TABLE vectors (hash TEXT NOT NULL UNIQUE, vector BLOB NOT NULL);`,
];

export type Passage = Chunk & { path: string };

/** A file as it was read. `leftOut` says why it has no passages. */
export interface Entry {
  path: string;
  stamp: string;
  chunks: Chunk[];
  leftOut?: string;
}

export interface StoredEmbedder {
  source: EmbedderSettings;
  /** Vectors can be compared only while this stays the same. */
  identity: string;
}

/** A match in a file's name or a definition's counts for this many in the text. */
const HEADING_WEIGHT = 3;
const WITHIN = "(@within = '' OR path = @within OR substr(path, 1, length(@within) + 1) = @within || '/')";
const UNEMBEDDED = "hash NOT IN (SELECT hash FROM vectors)";

/** What the embedding model reads. Its hash names the vector, so a passage that only moves in its file keeps it. */
export const documentOf = ({ path, title, text }: Passage) => `${path} ${title}\n${text}`;

/** A byte for each dimension, a quarter of the size. The cosine does not depend on the scale. */
function packed(vector: readonly number[]): Buffer {
  const scale = 127 / Math.max(...vector.map(Math.abs));
  return Buffer.from(Int8Array.from(vector, (value) => Math.round(value * scale)).buffer);
}

export function removeStore(path: string): void {
  for (const suffix of ["", "-wal", "-shm"]) rmSync(path + suffix, { force: true });
}

/** The index of one folder: its files, their passages, and each passage's words and vector. */
export class Store {
  private constructor(private readonly database: Database) {}

  /** Opens the index at `path`, creating it if need be, for as long as `work` takes. */
  static async using<T>(path: string, work: (store: Store) => T | Promise<T>): Promise<T> {
    // It holds a copy of the project's text.
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    let database: Database | undefined;
    try {
      database = await openDatabase(path, MIGRATIONS);
      database.pragma("synchronous = NORMAL");
      database.pragma("secure_delete = ON");
      return await work(new Store(database));
    } catch (cause) {
      if (!/^SQLITE_(NOTADB|CORRUPT)/.test(codeOf(cause) ?? "")) throw cause;
      throw new SatyrnError(`The index ${path} is damaged.`, "Run: satyrn index build --rebuild", { cause });
    } finally {
      database?.close();
    }
  }

  stamps(): Map<string, string> {
    return new Map(this.database.prepare<[], [string, string]>("SELECT path, stamp FROM files").raw().iterate());
  }

  /** Replaces the files in `entries` and forgets those in `gone`, all or nothing. */
  write(entries: readonly Entry[], gone: readonly string[] = []): void {
    const { database } = this;
    const forget = database.prepare("DELETE FROM files WHERE path = ?");
    const addFile = database.prepare("INSERT INTO files (path, stamp, left_out) VALUES (?, ?, ?)");
    const addChunk = database.prepare(
      "INSERT INTO chunks (file, hash, start, end, title, text) VALUES (@file, @hash, @start, @end, @title, @text)",
    );
    const addWords = database.prepare("INSERT INTO words (rowid, heading, body) VALUES (?, ?, ?)");
    const work = () => {
      for (const path of [...gone, ...entries.map(({ path }) => path)]) forget.run(path);
      const words: [number | bigint, string, string][] = [];
      for (const { path, stamp, chunks, leftOut } of entries) {
        const file = addFile.run(path, stamp, leftOut ?? null).lastInsertRowid;
        for (const chunk of chunks) {
          const hash = hashOf(Buffer.from(documentOf({ path, ...chunk })));
          const id = addChunk.run({ file, hash, ...chunk }).lastInsertRowid;
          words.push([id, termsOf(`${path} ${chunk.title}`).join(" "), termsOf(chunk.text).join(" ")]);
        }
      }
      // Any other statement between these would make FTS5 write a segment for each.
      for (const row of words) addWords.run(...row);
    };
    database.transaction(work).immediate();
  }

  dropUnusedVectors(): void {
    this.database.exec("DELETE FROM vectors WHERE hash NOT IN (SELECT hash FROM chunks)");
  }

  get embedder(): StoredEmbedder | undefined {
    const row = this.database.prepare<[], { source: string; identity: string }>("SELECT * FROM embedder").get();
    return row && { source: JSON.parse(row.source), identity: row.identity };
  }

  /** Drops the vectors that another model made. */
  setEmbedder(next: StoredEmbedder): void {
    const { database } = this;
    const work = () => {
      if (this.embedder?.identity !== next.identity) database.exec("DELETE FROM vectors");
      database.prepare("REPLACE INTO embedder VALUES (1, ?, ?)").run(JSON.stringify(next.source), next.identity);
    };
    database.transaction(work).immediate();
  }

  /** The passages that have no vector. */
  unembedded(): { id: number; bytes: number }[] {
    const sql = `SELECT id, octet_length(text) AS bytes FROM chunks
      WHERE id IN (SELECT id FROM chunks WHERE ${UNEMBEDDED})`;
    return this.database.prepare<[], { id: number; bytes: number }>(sql).all();
  }

  /** Those of `ids` that still exist, in that order. */
  passages(ids: readonly number[]): (Passage & { hash: string })[] {
    const one = this.database.prepare<[number], Passage & { hash: string }>(
      "SELECT path, start, end, title, text, hash FROM chunks JOIN files ON files.id = file WHERE chunks.id = ?",
    );
    return ids.flatMap((id) => one.get(id) ?? []);
  }

  /** Stores vectors by their passages' hashes, unless another process has since changed the model. */
  addVectors(identity: string, hashes: readonly string[], vectors: readonly number[][]): void {
    const add = this.database.prepare("INSERT OR IGNORE INTO vectors SELECT ?, ? FROM embedder WHERE identity = ?");
    const work = () => {
      for (const [at, vector] of vectors.entries()) add.run(hashes[at], this.comparable(vector), identity);
    };
    this.database.transaction(work).immediate();
  }

  /** The passages that best match a full-text query, in the file or folder `within`. */
  byWords(query: string, within: string, limit: number): number[] {
    if (query === "") return [];
    const scoped = `AND +rowid IN (SELECT chunks.id FROM files JOIN chunks ON file = files.id WHERE ${WITHIN})`;
    const sql = `SELECT rowid FROM words WHERE words MATCH @query ${within && scoped}
      ORDER BY bm25(words, ${HEADING_WEIGHT}, 1), rowid LIMIT @limit`;
    return this.database.prepare<[object], number>(sql).pluck().all({ query, within, limit });
  }

  /** The passages whose vectors are nearest. It compares them all, so it misses none. */
  async byMeaning(vector: readonly number[], within: string, limit: number): Promise<number[]> {
    (await import("sqlite-vec")).load(this.database);
    const sql = `SELECT chunks.id FROM files CROSS JOIN chunks ON file = files.id CROSS JOIN vectors USING (hash)
      WHERE ${WITHIN} ORDER BY vec_distance_cosine(vec_int8(vector), vec_int8(@vector)), chunks.id LIMIT @limit`;
    const asked = { vector: this.comparable(vector), within, limit };
    return this.database.prepare<[object], number>(sql).pluck().all(asked);
  }

  stats() {
    const count = (from: string) =>
      this.database.prepare<[], number>(`SELECT count(*) FROM ${from}`).pluck().get() ?? 0;
    const reasons = "SELECT left_out, count(*) FROM files WHERE left_out NOT NULL GROUP BY 1";
    this.database.pragma("wal_checkpoint(PASSIVE)");
    return {
      files: count("files WHERE left_out IS NULL"),
      passages: count("chunks"),
      embedded: count(`chunks WHERE NOT ${UNEMBEDDED}`),
      model: this.embedder?.source.model ?? null,
      dimensions: this.dimensions ?? null,
      leftOut: Object.fromEntries(this.database.prepare<[], [string, number]>(reasons).raw().all()),
      path: this.database.name,
      bytes: statSync(this.database.name).size,
    };
  }

  private get dimensions(): number | undefined {
    return this.database.prepare<[], number>("SELECT length(vector) FROM vectors LIMIT 1").pluck().get();
  }

  private comparable(vector: readonly number[]): Buffer {
    const { dimensions = vector.length } = this;
    if (vector.length === dimensions) return packed(vector);
    throw new SatyrnError(
      `The embedding model now gives ${vector.length} dimensions, and the index has ${dimensions}.`,
      "Run: satyrn index build --rebuild",
    );
  }
}
