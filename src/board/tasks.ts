// Adding, editing and reading tasks, for the commands and the dashboard alike.
import { SatyrnError, UsageError } from "../base/errors.ts";
import type { RunStore } from "../runs/store.ts";
import type { BoardStore, Brief, Entry, Task } from "./store.ts";
import { onward, type Workflow } from "./workflow.ts";

/** What a task is waiting for. A story is a task with children, and waits for them. */
export type Standing = "queued" | "working" | "held" | "waiting" | "story" | "finished" | "archived";

export interface Card extends Task {
  standing: Standing;
  children: { all: number; finished: number };
  branch: string | null;
}

export const awaitsRun = ({ status, run, result }: Task, { work }: Workflow) =>
  status === work && (run === null || run !== result);

export function standingOf(task: Task, workflow: Workflow, isStory: boolean): Standing {
  const edge = onward(workflow, task.status);
  if (task.archived) return "archived";
  if (task.held || !workflow.states.includes(task.status)) return "held";
  if (!edge) return "finished";
  if (isStory) return "story";
  // A person's gate on the edge out of the agent's state comes after the agent's work.
  return edge.person && !awaitsRun(task, workflow) ? "waiting" : "queued";
}

export function cardsOf(
  board: BoardStore,
  runs: RunStore,
  project: string,
  workflow: Workflow,
  options?: { archived?: boolean },
): Card[] {
  const tasks = board.list(project, options);
  const families = new Map<number, Card["children"]>();
  for (const task of tasks) {
    if (task.parent === null || task.archived) continue;
    const { all, finished } = families.get(task.parent) ?? { all: 0, finished: 0 };
    families.set(task.parent, {
      all: all + 1,
      finished: finished + Number(standingOf(task, workflow, false) === "finished"),
    });
  }
  const results = tasks.flatMap(({ result }) => result ?? []);
  const branches = runs.branches(project, results);
  return tasks.map((task) => ({
    ...task,
    standing: task.busy ? "working" : standingOf(task, workflow, families.has(task.id)),
    children: families.get(task.id) ?? { all: 0, finished: 0 },
    branch: (task.result && branches.get(task.result)) ?? null,
  }));
}

/** A standing in words. */
export function describeStanding({ standing, children }: Card): string {
  if (standing === "story") return `story, ${children.finished} of ${children.all} finished`;
  return standing === "waiting" ? "waits for you" : standing;
}

/** What a passing command printed would bury the rest of a ledger. */
export const isRoutine = ({ kind, actor }: Entry) => kind === "approved" && actor === "command";

export type TaskReport = ReturnType<typeof reportOfTask>;

export function reportOfTask(board: BoardStore, runs: RunStore, task: Task, workflow: Workflow) {
  const cards = cardsOf(board, runs, task.project, workflow, { archived: true });
  const ledger = board.ledger(task.id);
  const ids = new Set(ledger.flatMap(({ run }) => run ?? []));
  const isOnOffer = !task.held && task.result !== null && runs.find(task.result)?.status === "passed";
  return {
    ...(cards.find(({ id }) => id === task.id) as Card),
    /** The command that brings its result into the person's branch. */
    apply: isOnOffer ? `satyrn runs apply ${task.result}` : null,
    parts: cards.filter(({ parent, archived }) => parent === task.id && !archived),
    runs: [...ids].flatMap((id) => runs.find(id) ?? []),
    ledger,
  };
}

export function checkParent(
  board: BoardStore,
  { project, parent }: Pick<Brief, "project" | "parent">,
  id?: number,
): void {
  for (let above = parent; above !== null; above = board.get(above).parent) {
    if (above === id) throw new UsageError(`Task ${id} would be a part of itself.`, "Choose another story.");
    if (board.get(above).project !== project)
      throw new UsageError(`Task ${above} belongs to another project.`, "Choose one from: satyrn task list");
  }
}

export function editTask(board: BoardStore, task: Task, changes: Partial<Brief>): Task {
  const edits = Object.entries(changes).filter(
    ([key, value]) => JSON.stringify(value) !== JSON.stringify(task[key as keyof Brief]),
  );
  if (edits.length === 0) return task;
  checkParent(board, { ...task, ...changes }, task.id);
  const notes = edits.map(([key, value]) => `${key}: ${JSON.stringify(value)}`).join("\n");
  return board.record(task.id, changes, {
    kind: "edited",
    actor: "person",
    text: `changed ${edits.map(([key]) => key).join(", ")}`,
    notes,
  });
}

/** Keeps workers off a task while a person changes it. */
export async function withTask<T>(board: BoardStore, id: number, work: (task: Task) => T | Promise<T>): Promise<T> {
  const task = board.claim(id);
  if (!task)
    throw new SatyrnError(`Task ${id} is being worked on.`, "Wait for that, or stop `satyrn task work` first.");
  try {
    return await work(task);
  } finally {
    board.release(id);
  }
}
