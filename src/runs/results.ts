// What a finished run holds, and what can be done with it.
import { existsSync } from "node:fs";
import { SatyrnError } from "../base/errors.ts";
import { diffOf } from "../workspace/worktree/changes.ts";
import { git, objectOf } from "../workspace/worktree/git.ts";
import { applySpan } from "../workspace/worktree/merge.ts";
import { refOf } from "./checkouts.ts";
import type { RunStore } from "./store.ts";
import type { Attempt, Run } from "./types.ts";

/** The attempt of this number, or else the one under way or the last that changed anything. */
export function chosenAttempt(attempts: readonly Attempt[], number?: number): Attempt | undefined {
  if (number === undefined)
    return attempts.findLast(({ commit, outcome }) => commit || outcome === "working") ?? attempts.at(-1);
  const attempt = attempts[number - 1];
  if (!attempt) throw new SatyrnError(`The run has no attempt ${number}.`, `Its last is ${attempts.length}.`);
  return attempt;
}

/** Empty when nothing changed, or the repository no longer holds it. */
async function diffOfAttempt({ project, base }: Run, attempt: Attempt | undefined): Promise<string> {
  const commit = attempt?.commit;
  return commit && existsSync(project) && (await objectOf(project, `${commit}^{commit}`))
    ? diffOf({ project, base, commit })
    : "";
}

export type Report = Awaited<ReturnType<typeof reportOf>>;

export async function reportOf(runs: RunStore, id: string, number?: number) {
  const run = runs.get(id);
  const attempts = runs.attempts(run.id);
  const shown = chosenAttempt(attempts, number);
  const passed = attempts.at(-1)?.outcome === "passed" && run.status !== "running" && run.status !== "interrupted";
  const { commit = null, changes = [], evidence = [] } = shown ?? {};
  return {
    passed,
    ...run,
    reason: attempts.at(-1)?.reason ?? "",
    commit,
    changes,
    evidence,
    attempts,
    diff: await diffOfAttempt(run, shown),
  };
}

function settled(runs: RunStore, id: string): Run {
  const run = runs.get(id);
  if (run.status === "running")
    throw new SatyrnError(`Run ${run.id} is still going.`, "Wait for it, or stop it first.");
  if (!existsSync(run.project)) throw new SatyrnError(`${run.project} is gone.`, "Move the repository back there.");
  return run;
}

export async function applyRun(runs: RunStore, id: string, options: { attempt?: number; force?: boolean }) {
  const run = settled(runs, id);
  const attempt = chosenAttempt(runs.attempts(run.id), options.attempt);
  if (!attempt?.commit)
    throw new SatyrnError(`Run ${run.id} changed nothing.`, `See why with: satyrn runs show ${run.id}`);
  if (!options.force && (attempt.outcome !== "passed" || run.status === "discarded")) {
    const why = run.status === "discarded" ? "was discarded" : "did not pass";
    throw new SatyrnError(`Run ${run.id} ${why}.`, "To apply it all the same, add --force.");
  }
  const how = await applySpan({ ...run, commit: attempt.commit });
  return { run: runs.setStatus(run.id, "applied", run.branch), how };
}

/** Removes the run's branch and refs, and keeps its record. A branch that the person has built on is theirs. */
export async function discardRun(runs: RunStore, id: string): Promise<Run> {
  const run = settled(runs, id);
  const place = { cwd: run.project };
  const attempts = runs.attempts(run.id);
  const tip = run.branch && (await objectOf(run.project, `refs/heads/${run.branch}`));
  const isUntouched = tip === attempts.at(-1)?.commit;
  if (run.branch && isUntouched) await git(place, ["branch", "--quiet", "-D", run.branch]);
  for (const attempt of attempts) await git(place, ["update-ref", "-d", refOf(attempt)]);
  return runs.setStatus(
    run.id,
    run.status === "applied" ? "applied" : "discarded",
    tip && !isUntouched ? run.branch : null,
  );
}
