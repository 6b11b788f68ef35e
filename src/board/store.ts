import { type Database, openDatabase } from "../base/database.ts";
import { SatyrnError } from "../base/errors.ts";
import { runtimePath } from "../config/paths.ts";
import { isAlive, thisOwner } from "../runs/owner.ts";
import type { Limits } from "../runs/types.ts";
import type { Site } from "../workspace/worktree/worktree.ts";

const MIGRATIONS = [
  `CREATE TABLE tasks (
     id INTEGER PRIMARY KEY AUTOINCREMENT, project TEXT NOT NULL, archived INTEGER NOT NULL DEFAULT 0, owner TEXT,
     detail TEXT NOT NULL);
   CREATE INDEX tasks_by_project ON tasks (project, archived);
   CREATE TABLE ledger (
     task INTEGER NOT NULL REFERENCES tasks, time TEXT NOT NULL, kind TEXT NOT NULL, actor TEXT NOT NULL,
     text TEXT NOT NULL, notes TEXT NOT NULL, run TEXT);
   CREATE INDEX ledger_by_task ON ledger (task);
   CREATE TRIGGER ledger_keeps BEFORE DELETE ON ledger BEGIN SELECT RAISE(ABORT, 'the ledger is append-only'); END;
   CREATE TRIGGER ledger_stays BEFORE UPDATE ON ledger BEGIN SELECT RAISE(ABORT, 'the ledger is append-only'); END;`,
];

export const PRIORITIES = ["urgent", "high", "normal", "low"] as const;

/** What the person says of a task. */
export interface Brief extends Site {
  title: string;
  description: string;
  criteria: string[];
  priority: (typeof PRIORITIES)[number];
  parent: number | null;
  verify: string[];
  route: string | null;
  limits: Limits;
}

export interface Task extends Brief {
  id: number;
  status: string;
  archived: boolean;
  /** Whether a living process has taken it. */
  busy: boolean;
  /** The run under way, or the one whose result is at the gates. Null while the agent has yet to start on it. */
  run: string | null;
  /** The last run that passed. Work that was sent back goes on from it. */
  result: string | null;
  rejections: number;
  /** Why it was last sent back. */
  notes: string;
  /** It was rejected and cannot be sent back, so it waits for a person. */
  held: boolean;
}

export interface Entry {
  time: string;
  kind: "added" | "edited" | "moved" | "run" | "approved" | "rejected" | "held" | "archived";
  actor: "person" | "worker" | "command" | "reviewer";
  text: string;
  notes: string;
  run: string | null;
}

export type NewEntry = Pick<Entry, "kind" | "actor" | "text"> & Partial<Pick<Entry, "notes" | "run">>;

interface Row {
  id: number;
  project: string;
  archived: number;
  owner: string | null;
  detail: string;
}

function taskOf({ id, project, archived, owner, detail }: Row): Task {
  return { id, ...JSON.parse(detail), project, archived: archived === 1, busy: isAlive(owner) };
}

export class BoardStore {
  constructor(private readonly database: Database) {}

  static async open(): Promise<BoardStore> {
    return new BoardStore(await openDatabase(runtimePath("runs", "board.db"), MIGRATIONS));
  }

  add({ project, ...brief }: Brief, status: string): Task {
    const detail = JSON.stringify({ ...brief, status, run: null, result: null, rejections: 0, notes: "", held: false });
    return this.atomically(() => {
      const { lastInsertRowid } = this.database
        .prepare("INSERT INTO tasks (project, detail) VALUES (?, ?)")
        .run(project, detail);
      return this.record(Number(lastInsertRowid), {}, { kind: "added", actor: "person", text: `added to ${status}` });
    });
  }

  /** The only way to change a task: the change and its entries in the ledger are stored together or not at all. */
  record(id: number, changes: Partial<Task>, ...entries: NewEntry[]): Task {
    return this.atomically(() => {
      const { id: _, project, busy, archived, ...detail } = { ...this.get(id), ...changes };
      this.database
        .prepare("UPDATE tasks SET archived = ?, detail = ? WHERE id = ?")
        .run(Number(archived), JSON.stringify(detail), id);
      const append = this.database.prepare("INSERT INTO ledger VALUES (?, ?, ?, ?, ?, ?, ?)");
      for (const { kind, actor, text, notes = "", run } of entries)
        append.run(id, new Date().toISOString(), kind, actor, text, notes, run);
      return { id, ...detail, project, archived, busy };
    });
  }

  get(id: number): Task {
    const row = this.database.prepare<[number], Row>("SELECT * FROM tasks WHERE id = ?").get(id);
    if (!row) throw new SatyrnError(`There is no task ${id}.`, "List them with: satyrn task list");
    return taskOf(row);
  }

  /** In the order of work: by priority, then the oldest first. */
  list(project: string, { archived = false } = {}): Task[] {
    return this.database
      .prepare<[string, number], Row>("SELECT * FROM tasks WHERE project = ? AND archived <= ?")
      .all(project, Number(archived))
      .map(taskOf)
      .sort((a, b) => PRIORITIES.indexOf(a.priority) - PRIORITIES.indexOf(b.priority) || a.id - b.id);
  }

  /** How many tasks each project has on its board. */
  counts(): Map<string, number> {
    const query = "SELECT project, count(*) FROM tasks WHERE archived = 0 GROUP BY project";
    return new Map(this.database.prepare<[], [string, number]>(query).raw().all());
  }

  ledger(id: number): Entry[] {
    const query = "SELECT time, kind, actor, text, notes, run FROM ledger WHERE task = ? ORDER BY rowid";
    return this.database.prepare<[number], Entry>(query).all(id);
  }

  /** Takes the task for this process, unless a living one has it. It needs no heartbeat, so a laptop may sleep. */
  claim(id: number): Task | undefined {
    return this.atomically(() => {
      if (this.get(id).busy) return undefined;
      this.database.prepare("UPDATE tasks SET owner = ? WHERE id = ?").run(thisOwner(), id);
      return this.get(id);
    });
  }

  release(id: number): void {
    this.database.prepare("UPDATE tasks SET owner = NULL WHERE id = ? AND owner = ?").run(id, thisOwner());
  }

  private atomically<T>(work: () => T): T {
    return this.database.transaction(work).immediate();
  }
}
