// Drains a project's queue. Each step reads the task from the store and ends with one transaction, so a worker that is
// killed at any point leaves a task that the next one can carry on.
import { SatyrnError, withHint } from "../base/errors.ts";
import { salvage } from "../runs/checkouts.ts";
import { requireSandbox } from "../runs/judge.ts";
import { discardRun } from "../runs/results.ts";
import { carryOut } from "../runs/run.ts";
import { newRunId } from "../runs/store.ts";
import type { Order, Run } from "../runs/types.ts";
import { headOf } from "../workspace/worktree/git.ts";
import { advance, chainFor, type Desk, promptFor, reject } from "./moves.ts";
import type { Task } from "./store.ts";
import { awaitsRun, cardsOf, standingOf } from "./tasks.ts";
import { onward } from "./workflow.ts";

/** Work that was sent back goes on from its last result, unless that has been applied or discarded since. */
async function orderFor(task: Task, { board, runs }: Desk): Promise<Order> {
  const { project, folder, title, limits, notes, id } = task;
  const order = { project, folder, title, limits, notes: notes || undefined, task: id, prompt: promptFor(task, board) };
  const earlier = task.result ? runs.find(task.result) : undefined;
  const start = earlier?.status === "passed" && runs.attempts(earlier.id).at(-1)?.commit;
  return start ? { ...order, base: earlier.base, start } : { ...order, base: await headOf(project) };
}

function requireVerifier(task: Task, desk: Desk) {
  const chain = chainFor(task, desk);
  if (chain[0].verifiers.length + chain[0].reviewers.length > 0) return chain;
  throw new SatyrnError(
    "Nothing could prove it done.",
    `Give it a verifier: satyrn task set ${task.id} --verify COMMAND`,
  );
}

/** The task's run, finished: a new one, or the one that an earlier worker began. */
async function runFor(task: Task, desk: Desk): Promise<Run> {
  const { board, runs } = desk;
  const begun = task.run ? runs.find(task.run) : undefined;
  if (begun && begun.status !== "interrupted") return begun;
  const chain = requireVerifier(task, desk);
  await requireSandbox(chain[0], task.project);
  const order = await orderFor(task, desk);
  // The person may have changed the task since.
  const asked = ({ prompt, limits }: Order) => JSON.stringify([prompt, limits]);
  const resumed = begun && asked(begun) === asked(order) ? begun : undefined;
  const id = resumed?.id ?? newRunId();
  board.record(
    task.id,
    { run: id },
    { kind: "run", actor: "worker", text: `run ${id} ${resumed ? "resumed" : "started"}`, run: id },
  );
  return carryOut(resumed ?? runs.create(id, chain[0].name, order), chain, desk);
}

async function doWork(task: Task, desk: Desk): Promise<Task> {
  const { board, runs } = desk;
  const run = await runFor(task, desk);
  desk.signal.throwIfAborted();
  const attempts = runs.attempts(run.id).filter(({ outcome }) => outcome !== "interrupted");
  const entry = { kind: "run", actor: "worker", run: run.id } as const;
  if (attempts.at(-1)?.outcome === "passed") {
    // The new branch holds the work that was sent back. git keeps one that the person has checked out.
    const earlier = run.start && task.result && task.result !== run.id ? runs.find(task.result) : undefined;
    if (earlier?.status === "passed") await discardRun(runs, earlier.id).catch(() => undefined);
    return board.record(
      task.id,
      { result: run.id },
      { ...entry, text: `run ${run.id} passed`, notes: run.branch ?? "" },
    );
  }
  const notes = attempts.findLast(({ outcome }) => outcome !== "error")?.reason;
  if (notes !== undefined)
    return reject(task, notes, [{ ...entry, kind: "rejected", text: `run ${run.id} failed`, notes }], desk);
  // A server that is down is no fault of the task's, and uses up none of its tries.
  const reason = attempts.at(-1)?.reason ?? "Its run was discarded.";
  board.record(task.id, { run: null }, { ...entry, text: `run ${run.id} could not work`, notes: reason });
  throw new SatyrnError(reason);
}

async function workOn(claimed: Task, desk: Desk): Promise<void> {
  const { board, workflow, progress } = desk;
  for (let task = claimed; standingOf(task, workflow, false) === "queued"; ) {
    desk.signal.throwIfAborted();
    const edge = onward(workflow, task.status);
    const told = board.ledger(task.id).length;
    if (awaitsRun(task, workflow)) task = await doWork(task, desk);
    else if (edge) {
      if (edge.to === workflow.work) requireVerifier(task, desk);
      task = await advance(task, edge, desk);
    }
    for (const { text } of board
      .ledger(task.id)
      .slice(told)
      .filter(({ text }) => !/^run \w+ (started|resumed)$/.test(text)))
      progress.note(`Task ${task.id}: ${text}`);
  }
}

/** Takes each queued task as far as it can go. Gives those that it took, each with what kept it from being worked on. */
export async function drain(desk: Desk, only: readonly number[] = []): Promise<Map<number, string | undefined>> {
  const { board, runs, workflow, choice, progress, signal } = desk;
  const taken = new Map<number, string | undefined>();
  const isWanted = (id: number) => !taken.has(id) && (only.length === 0 || only.includes(id));
  await salvage(runs);
  while (!signal.aborted) {
    const next = cardsOf(board, runs, choice.project, workflow).find(
      ({ id, standing }) => standing === "queued" && isWanted(id),
    );
    if (!next) break;
    const task = board.claim(next.id);
    if (!task) continue;
    try {
      // Another worker may have finished it since the list was read.
      if (standingOf(task, workflow, false) !== "queued") continue;
      taken.set(task.id, undefined);
      progress.note(`Task ${task.id}: ${task.title}`);
      await workOn(task, desk);
    } catch (error) {
      if (signal.aborted) break;
      if (!(error instanceof SatyrnError)) throw error;
      taken.set(task.id, withHint(error));
    } finally {
      board.release(task.id);
    }
  }
  return taken;
}
