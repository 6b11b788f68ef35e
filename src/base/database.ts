import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import type { Database } from "better-sqlite3";
import { SatyrnError } from "./errors.ts";
import { checkFormat } from "./files.ts";

export type { Database };

/** Opens a SQLite file and applies the `migrations` that it lacks. Their count is the file's format version. */
export async function openDatabase(path: string, migrations: readonly string[]): Promise<Database> {
  let Sqlite: typeof import("better-sqlite3");
  try {
    Sqlite = (await import("better-sqlite3")).default;
    new Sqlite(":memory:").close();
  } catch (cause) {
    throw new SatyrnError(
      "This command needs better-sqlite3, which is not built for this Node.",
      "Install a C++ compiler, then install satyrn again.",
      { cause },
    );
  }
  mkdirSync(dirname(path), { recursive: true });
  const database = new Sqlite(path, { timeout: 30_000 });
  database.pragma("journal_mode = WAL");
  database.pragma("foreign_keys = ON");
  const version = () => database.pragma("user_version", { simple: true }) as number;
  checkFormat(path, version(), migrations.length);
  if (version() < migrations.length) {
    database
      .transaction(() => {
        for (const migration of migrations.slice(version())) database.exec(migration);
        database.pragma(`user_version = ${migrations.length}`);
      })
      .immediate();
  }
  return database;
}
