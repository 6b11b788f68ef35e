import { SatyrnError } from "../../base/errors.ts";
import type { Span } from "./changes.ts";
import { commitTree, git, gitRecords, headOf, objectOf, tryGit } from "./git.ts";
import { addWorktree, removeWorktree } from "./worktree.ts";

/** The span's one commit, made again on top of `head`. A conflict stays in a worktree of its own. */
async function replay({ project, commit }: Span, head: string): Promise<string> {
  const tree = await addWorktree({ project, folder: "." }, head);
  try {
    const picked = await tryGit(tree.git, ["cherry-pick", "--no-commit", commit]);
    if (picked.exitCode !== 0) {
      const unmerged = await gitRecords(tree.git, ["ls-files", "-z", "--unmerged"]);
      const paths = [...new Set(unmerged.map((entry) => entry.slice(entry.indexOf("\t") + 1)))];
      throw new SatyrnError(
        `It conflicts with later commits, so nothing was changed: ${paths.join(", ") || picked.stderr.trim()}`,
        `To resolve that yourself, run: git cherry-pick ${commit.slice(0, 12)}`,
      );
    }
    const merged = await git(tree.git, ["write-tree"]);
    if (merged === (await objectOf(project, `${head}^{tree}`))) return head;
    const message = await git({ cwd: project }, ["log", "-1", "--no-show-signature", "--format=%B", commit]);
    return commitTree(project, merged, head, message.trim());
  } finally {
    removeWorktree(tree);
  }
}

/**
 * Adds the span's change to the current branch as one commit. It is a fast-forward, which git refuses as a whole if
 * it would touch an uncommitted, untracked or ignored file.
 */
export async function applySpan(span: Span): Promise<"exact" | "replayed" | "present"> {
  const place = { cwd: span.project };
  const head = await headOf(span.project);
  const isPresent = (await tryGit(place, ["merge-base", "--is-ancestor", span.commit, head])).exitCode === 0;
  const target = isPresent ? head : head === span.base ? span.commit : await replay(span, head);
  if (target === head) return "present";
  const careful = ["--ff-only", "--no-autostash", "--no-overwrite-ignore", "--no-squash", "--quiet"];
  const { exitCode, stderr } = await tryGit(place, ["merge", ...careful, target]);
  if (exitCode === 0) return target === span.commit ? "exact" : "replayed";
  const paths = [...stderr.matchAll(/^\t(.+)/gm)].map(([, path]) => path);
  if (paths.length === 0) throw new SatyrnError(`git would not apply it: ${stderr.trim()}`, "Nothing was changed.");
  throw new SatyrnError(
    `It would overwrite your uncommitted work in ${paths.join(", ")}, so nothing was changed.`,
    "Commit or stash that work, then apply it again.",
  );
}
