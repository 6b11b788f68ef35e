// How a task's status changes: along an edge of the workflow, once its gates have passed.
import { SatyrnError, UsageError } from "../base/errors.ts";
import { plural } from "../base/text.ts";
import { objections, requireSandbox, verify, type Workshop } from "../runs/judge.ts";
import { review } from "../runs/review.ts";
import { allOf, chainOf, DEFAULT_ROUTE, type RouteChoice } from "../runs/routes.ts";
import type { Evidence } from "../runs/types.ts";
import { headOf } from "../workspace/worktree/git.ts";
import type { BoardStore, Entry, NewEntry, Task } from "./store.ts";
import { type Edge, onward, type Workflow, wayBack, wayOn } from "./workflow.ts";

/** One project's board, and all that working on it takes. */
export interface Desk extends Workshop {
  board: BoardStore;
  workflow: Workflow;
  choice: RouteChoice;
  /** For a task that names none. */
  route?: string;
}

/** A task with no verifier of any other kind takes the commands of the gates ahead of it. */
export function chainFor(task: Task, { choice, route, workflow }: Desk) {
  const gates = wayOn(workflow, workflow.work).flatMap(({ commands }) => commands);
  const settings = { ...choice.settings, verify: choice.settings.verify ?? allOf(gates) };
  const verify = [...choice.verify, ...task.verify];
  return chainOf(task.route ?? route ?? DEFAULT_ROUTE, { ...choice, settings, verify });
}

/** The task as the agent and its reviewers read it. */
export function promptFor(task: Task, board: BoardStore): string {
  const story = task.parent === null ? undefined : board.get(task.parent);
  const criteria = task.criteria.map((criterion) => `- ${criterion}`).join("\n");
  return [
    task.title,
    task.description,
    criteria && `Acceptance criteria:\n${criteria}`,
    story && `This is one part of: ${story.title}\n${story.description}`.trim(),
  ]
    .filter(Boolean)
    .join("\n\n");
}

/** Gates judge the task's result. For a task that a person did, that is the project's last commit. */
async function runGates(task: Task, edge: Edge, desk: Desk): Promise<Evidence[]> {
  const { runs, workflow, choice } = desk;
  const run = task.run ? runs.find(task.run) : undefined;
  const last = run && runs.attempts(run.id).at(-1);
  const proven = last?.outcome === "passed" ? last.commit : null;
  const [route] = chainFor(task, desk);
  const skipsProof = !proven && edge === onward(workflow, workflow.work);
  const verifiers = [...(skipsProof ? route.verifiers : []), ...edge.commands];
  if (verifiers.length === 0 && !edge.reviewer) return [];

  const head = await headOf(task.project);
  const span = {
    project: task.project,
    folder: task.folder,
    base: (proven && run?.base) || head,
    commit: proven ?? head,
  };
  if (verifiers.length > 0) await requireSandbox(route, task.project);
  const evidence = verifiers.length > 0 ? await verify(span, { ...route, verifiers }, desk) : [];
  if (!edge.reviewer || objections(evidence)) return evidence;
  const { rubric, model = choice.settings.model } = edge.reviewer;
  const seen = [...((proven && last?.evidence) || []), ...evidence];
  const given = { span, prompt: promptFor(task, desk.board), evidence: seen, seconds: route.seconds };
  return [...evidence, await review({ settings: { ...choice.settings, model }, rubric }, given, desk)];
}

function verdictOf({ kind, name, passed, output }: Evidence): NewEntry {
  const said = kind === "command" ? (passed ? "passed" : "failed") : passed ? "approved" : "rejected";
  return { kind: passed ? "approved" : "rejected", actor: kind, text: `${name} ${said}`, notes: output };
}

const moved = ({ from, to }: Pick<Edge, "from" | "to">, actor: Entry["actor"], notes?: string): NewEntry => ({
  kind: "moved",
  actor,
  text: `${from} → ${to}`,
  notes,
});

/** Sends a task back with notes, or holds it once that has happened as often as the workflow allows. */
export function reject(task: Task, notes: string, entries: readonly NewEntry[], { board, workflow }: Desk): Task {
  const isAtWork = task.status === workflow.work;
  const edge = isAtWork ? undefined : wayBack(workflow, task.status);
  // A failed run has not answered the notes that it was given, so they stay.
  const all = new Set(isAtWork && task.run !== task.result ? [task.notes, notes] : [notes]);
  const changes = { notes: [...all].join("\n\n").trim(), rejections: task.rejections + 1 };
  if (changes.rejections > workflow.rejections || !(isAtWork || edge)) {
    const why = isAtWork || edge ? `after ${plural(changes.rejections, "rejection")}` : "since no edge leads back";
    return board.record(task.id, { ...changes, held: true }, ...entries, {
      kind: "held",
      actor: "worker",
      text: `held for a person, ${why}`,
    });
  }
  const entry = edge
    ? moved(edge, "worker")
    : ({ kind: "moved", actor: "worker", text: "queued for another run" } as const);
  return board.record(task.id, { ...changes, status: edge?.to ?? task.status, run: null }, ...entries, entry);
}

/** Runs an edge's gates for the worker, then moves the task on or rejects it. */
export async function advance(task: Task, edge: Edge, desk: Desk): Promise<Task> {
  const evidence = await runGates(task, edge, desk);
  const verdicts = evidence.map(verdictOf);
  if (objections(evidence)) return reject(task, objections(evidence), verdicts, desk);
  return desk.board.record(task.id, { status: edge.to }, ...verdicts, moved(edge, "worker"));
}

function edgeTo(task: Task, to: string, workflow: Workflow): Edge {
  const ways = workflow.edges.filter(({ from }) => from === task.status);
  const edge = ways.find((way) => way.to === to);
  if (edge) return edge;
  // The workflow has changed under it.
  const isLost = !workflow.states.includes(task.status);
  if (isLost && to === workflow.start) return { from: task.status, to, back: true, commands: [], person: false };
  const open = isLost ? [workflow.start] : ways.map((way) => way.to);
  const hint = open.length > 0 ? `From there it can go to: ${open.join(", ")}.` : "That is the end of the workflow.";
  throw new UsageError(`Task ${task.id} cannot go from ${task.status} to ${to}.`, hint);
}

/** A person's move. It is the approval that a person's gate waits for, and the other gates must still pass. */
export async function moveByHand(task: Task, to: string, notes: string | undefined, desk: Desk): Promise<Task> {
  const { board, workflow } = desk;
  const edge = edgeTo(task, to, workflow);
  const evidence = await runGates(task, edge, desk);
  const verdicts = evidence.map(verdictOf);
  if (objections(evidence)) {
    board.record(task.id, {}, ...verdicts);
    throw new SatyrnError(
      `Task ${task.id} stays in ${task.status}: ${objections(evidence)}`,
      `Its ledger has the verdict: satyrn task show ${task.id}`,
    );
  }
  const needsWork = wayOn(workflow, to).some(({ from }) => from === workflow.work);
  const changes = {
    status: to,
    held: false,
    ...(needsWork && { run: null }),
    ...(edge.back && { rejections: 0, notes: notes ?? task.notes }),
  };
  if (edge.back || edge.person)
    verdicts.push({
      kind: edge.back ? "rejected" : "approved",
      actor: "person",
      text: edge.back ? "sent back" : "approved",
      notes,
    });
  return board.record(
    task.id,
    changes,
    ...verdicts,
    moved(edge, "person", edge.back || edge.person ? undefined : notes),
  );
}

/** Gives a held task a new set of tries. */
export function retry(task: Task, notes: string | undefined, { board, workflow }: Desk): Task {
  const changes = {
    held: false,
    rejections: 0,
    notes: notes ?? task.notes,
    ...(task.status === workflow.work && { run: null }),
  };
  return board.record(task.id, changes, { kind: "edited", actor: "person", text: "released for another try", notes });
}
