import { configured, git, gitRecords } from "./git.ts";

export interface Change {
  path: string;
  kind: "added" | "changed" | "deleted";
}

/** Two commits of a repository. */
export interface Span {
  project: string;
  base: string;
  commit: string;
}

const KINDS: Record<string, Change["kind"]> = { A: "added", D: "deleted" };

export async function changesIn({ project, base, commit }: Span): Promise<Change[]> {
  const fields = await gitRecords({ cwd: project }, ["diff-tree", "-r", "-z", "--name-status", base, commit]);
  return fields.flatMap((path, at) => (at % 2 ? { path, kind: KINDS[fields[at - 1] ?? ""] ?? "changed" } : []));
}

/** A patch, by plumbing that runs no diff driver. Files over 5 MB count as binary. */
export function diffOf({ project, base, commit }: Span, more: readonly string[] = []): Promise<string> {
  const options = ["--literal-pathspecs", ...configured(["core.bigFileThreshold=5m"])];
  return git({ cwd: project, options }, ["diff-tree", "-r", "-p", base, commit, ...more]);
}
