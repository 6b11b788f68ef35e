import { randomBytes } from "node:crypto";
import { type Database, openDatabase } from "../base/database.ts";
import { SatyrnError } from "../base/errors.ts";
import { runtimePath } from "../config/paths.ts";
import type { Worktree } from "../workspace/worktree/worktree.ts";
import { isAlive, thisOwner } from "./owner.ts";
import type { Attempt, Line, Order, Run } from "./types.ts";

// Lists and statistics read only indexes and short columns, so long texts cost nothing until a run is opened.
const MIGRATIONS = [
  `CREATE TABLE runs (
     id TEXT PRIMARY KEY, project TEXT NOT NULL, route TEXT NOT NULL, status TEXT NOT NULL, created TEXT NOT NULL,
     seconds REAL NOT NULL, branch TEXT, owner TEXT, title TEXT NOT NULL, detail TEXT NOT NULL);
   CREATE INDEX runs_by_project ON runs (project);
   CREATE INDEX branches ON runs (project, id, branch) WHERE branch IS NOT NULL;
   CREATE TABLE attempts (
     run TEXT NOT NULL REFERENCES runs, number INTEGER NOT NULL, project TEXT NOT NULL, route TEXT NOT NULL,
     agent TEXT NOT NULL, model TEXT NOT NULL, outcome TEXT NOT NULL, seconds REAL NOT NULL, detail TEXT NOT NULL,
     PRIMARY KEY (run, number));
   CREATE INDEX attempts_by_route ON attempts (route, agent, model, outcome, project, seconds);
   CREATE TABLE lines (run TEXT NOT NULL, number INTEGER NOT NULL, kind TEXT NOT NULL, title TEXT NOT NULL, text TEXT NOT NULL);
   CREATE INDEX lines_by_attempt ON lines (run, number);
   CREATE TABLE worktrees (root TEXT PRIMARY KEY, owner TEXT NOT NULL, run TEXT, number INTEGER, detail TEXT NOT NULL);`,
];

export type ListedRun = Pick<Run, "id" | "project" | "route" | "status" | "created" | "seconds" | "branch" | "title">;
type RunRow = ListedRun & { owner: string | null; detail: string };

/** The attempts of one route and model that ended in one way. */
export interface Tally extends Pick<Attempt, "route" | "agent" | "model" | "outcome" | "seconds"> {
  count: number;
  /** Greater for a later attempt. */
  latest: number;
}

/** A worktree that its process left behind, and the attempt whose changes it holds. */
export interface Leftover {
  tree: Worktree;
  run: string | null;
  number: number | null;
}

export const newRunId = () => randomBytes(4).toString("hex");

/** A process that was killed could not say so. */
function listed({ owner, ...run }: Omit<RunRow, "detail">): ListedRun {
  return run.status === "running" && !isAlive(owner) ? { ...run, status: "interrupted" } : run;
}

export class RunStore {
  constructor(private readonly database: Database) {}

  static async open(): Promise<RunStore> {
    return new RunStore(await openDatabase(runtimePath("runs", "runs.db"), MIGRATIONS));
  }

  create(id: string, route: string, { project, title, ...detail }: Order): Run {
    this.database
      .prepare("INSERT INTO runs VALUES (?, ?, ?, 'running', ?, 0, NULL, ?, ?, ?)")
      .run(id, project, route, new Date().toISOString(), thisOwner(), title, JSON.stringify(detail));
    return this.get(id);
  }

  setStatus(id: string, status: Run["status"], branch: string | null): Run {
    const seconds = "(SELECT total(seconds) FROM attempts WHERE run = id)";
    this.database
      .prepare(`UPDATE runs SET status = ?, branch = ?, owner = ?, seconds = ${seconds} WHERE id = ?`)
      .run(status, branch, status === "running" ? thisOwner() : null, id);
    return this.get(id);
  }

  /** `id` may be the start of one. */
  find(id: string): Run | undefined {
    const [row, other] = this.database
      .prepare<[string, string], RunRow>("SELECT * FROM runs WHERE id >= ? AND id < ? LIMIT 2")
      .all(id, id && `${id}~`);
    if (other) throw new SatyrnError(`More than one run starts with "${id}".`, "Give more of the id.");
    if (!row) return undefined;
    const { detail, ...columns } = row;
    return { ...listed(columns), ...JSON.parse(detail) };
  }

  get(id: string): Run {
    const run = this.find(id);
    if (!run) throw new SatyrnError(`There is no run "${id}".`, "List them with: satyrn runs --all");
    return run;
  }

  /** Newest first, of one project or of all. */
  list({ project, limit, offset = 0 }: { project?: string; limit: number; offset?: number }): ListedRun[] {
    const columns = "id, project, route, status, created, seconds, branch, owner, title";
    return this.database
      .prepare<unknown[], RunRow>(
        `SELECT ${columns} FROM runs ${project ? "WHERE project = ?" : ""} ORDER BY rowid DESC LIMIT ? OFFSET ?`,
      )
      .all(...(project ? [project] : []), limit, offset)
      .map(listed);
  }

  /** How many runs each project has. */
  counts(): Map<string, number> {
    const query = "SELECT project, count(*) FROM runs GROUP BY project";
    return new Map(this.database.prepare<[], [string, number]>(query).raw().all());
  }

  /** The branches of these runs of a project, by run. */
  branches(project: string, ids: readonly string[]): Map<string, string> {
    const query = `SELECT id, branch FROM runs
      WHERE project = ? AND id IN (SELECT value FROM json_each(?)) AND branch IS NOT NULL`;
    const statement = this.database.prepare<[string, string], [string, string]>(query);
    return new Map(statement.raw().all(project, JSON.stringify(ids)));
  }

  saveAttempt({ run, number, route, agent, model, outcome, seconds, ...detail }: Attempt): void {
    this.database
      .prepare("REPLACE INTO attempts VALUES (?, ?, (SELECT project FROM runs WHERE id = ?), ?, ?, ?, ?, ?, ?)")
      .run(run, number, run, route, agent, model, outcome, seconds, JSON.stringify(detail));
  }

  attempts(run: string): Attempt[] {
    const columns = "run, number, route, agent, model, outcome, seconds, detail";
    return this.database
      .prepare<[string], Attempt & { detail: string }>(`SELECT ${columns} FROM attempts WHERE run = ? ORDER BY number`)
      .all(run)
      .map(({ detail, ...attempt }) => ({ ...attempt, ...JSON.parse(detail) }));
  }

  /** Of the attempts that came to a verdict. */
  tallies(project?: string): Tally[] {
    return this.database
      .prepare<unknown[], Tally>(
        `SELECT route, agent, model, outcome, count(*) AS count, total(seconds) AS seconds, max(rowid) AS latest
         FROM attempts INDEXED BY attempts_by_route
         WHERE outcome NOT IN ('working', 'verifying', 'interrupted') ${project ? "AND project = ?" : ""}
         GROUP BY route, agent, model, outcome`,
      )
      .all(...(project ? [project] : []));
  }

  addLine({ run, number }: Attempt, { kind, title, text }: Line): void {
    this.database.prepare("INSERT INTO lines VALUES (?, ?, ?, ?, ?)").run(run, number, kind, title, text);
  }

  transcript({ run, number }: Attempt): Line[] {
    const query = "SELECT kind, title, text FROM lines WHERE run = ? AND number = ? ORDER BY rowid";
    return this.database.prepare<[string, number], Line>(query).all(run, number);
  }

  keepWorktree(tree: Worktree, attempt?: Attempt): void {
    this.database
      .prepare("REPLACE INTO worktrees VALUES (?, ?, ?, ?, ?)")
      .run(tree.root, thisOwner(), attempt?.run, attempt?.number, JSON.stringify(tree));
  }

  dropWorktree(tree: Worktree): void {
    this.database.prepare("DELETE FROM worktrees WHERE root = ?").run(tree.root);
  }

  leftovers(): Leftover[] {
    return this.database
      .prepare<[], Omit<Leftover, "tree"> & { owner: string; detail: string }>("SELECT * FROM worktrees")
      .all()
      .filter(({ owner }) => !isAlive(owner))
      .map(({ run, number, detail }) => ({ run, number, tree: JSON.parse(detail) }));
  }
}
