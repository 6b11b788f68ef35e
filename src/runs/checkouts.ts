// Every worktree is on record while it exists, so that what a killed process left in one can be saved.
import { existsSync } from "node:fs";
import { withLock } from "../base/lock.ts";
import { runtimePath } from "../config/paths.ts";
import { Store } from "../workspace/checkpoints/store.ts";
import { changesIn } from "../workspace/worktree/changes.ts";
import { commitTree, git, objectOf } from "../workspace/worktree/git.ts";
import { addWorktree, removeWorktree, type Site, snapshot, type Worktree } from "../workspace/worktree/worktree.ts";
import { removeFolder } from "./scratch.ts";
import type { RunStore } from "./store.ts";
import type { Attempt, Run } from "./types.ts";

export const refOf = ({ run, number }: Attempt) => `refs/satyrn/${run}/${number}`;

export function openCheckout(runs: RunStore, site: Site, commit: string): Promise<Worktree> {
  return addWorktree(site, commit, (tree) => runs.keepWorktree(tree));
}

export function closeCheckout(runs: RunStore, tree: Worktree): void {
  removeWorktree(tree);
  // The agent's checkpoints hold a copy of the files, and there is nothing left to undo.
  removeFolder(new Store(tree.folder).root);
  runs.dropWorktree(tree);
}

export async function withCheckout<T>(
  runs: RunStore,
  site: Site,
  commit: string,
  work: (tree: Worktree) => Promise<T>,
): Promise<T> {
  const tree = await openCheckout(runs, site, commit);
  return work(tree).finally(() => closeCheckout(runs, tree));
}

/** Commits what the agent changed, under a ref that keeps it from git's garbage collection. */
export async function saveWork(
  run: Run,
  attempt: Attempt,
  tree: Worktree,
): Promise<Pick<Attempt, "commit" | "changes">> {
  const { project, base, start = base } = run;
  const files = await snapshot(tree);
  for (const before of new Set([base, start])) {
    if (files === (await objectOf(project, `${before}^{tree}`))) return { commit: null, changes: [] };
  }
  const body = run.prompt.startsWith(run.title) ? run.prompt.slice(run.title.length).trim() : run.prompt;
  const trailers = `Satyrn-Run: ${run.id}\nSatyrn-Model: ${attempt.model}`;
  const commit = await commitTree(project, files, base, [run.title, body, trailers].filter(Boolean).join("\n\n"));
  await git({ cwd: project }, ["update-ref", refOf(attempt), commit]);
  return { commit, changes: await changesIn({ project, base, commit }) };
}

/** Saves and removes the worktrees of processes that were killed. */
export async function salvage(runs: RunStore): Promise<void> {
  if (runs.leftovers().length === 0) return;
  await withLock(runtimePath("runs", "salvage"), async () => {
    for (const { tree, run, number } of runs.leftovers()) {
      const attempt = run ? runs.attempts(run).find((one) => one.number === number) : undefined;
      if (attempt?.outcome === "working") {
        const isThere = existsSync(tree.root) && existsSync(tree.admin);
        const work = isThere ? await saveWork(runs.get(attempt.run), attempt, tree).catch(() => undefined) : {};
        // What cannot be saved stays where it is.
        const reason = work ? "satyrn was stopped." : `satyrn was stopped. Its files are in ${tree.root}.`;
        runs.saveAttempt({ ...attempt, ...work, outcome: "interrupted", reason });
        if (!work) {
          runs.dropWorktree(tree);
          continue;
        }
      }
      closeCheckout(runs, tree);
    }
  });
}
