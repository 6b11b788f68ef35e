import { copyFileSync, existsSync, readFileSync, statSync, utimesSync } from "node:fs";
import { basename, join, relative } from "node:path";
import { sha256 } from "../../base/hash.ts";
import { start } from "../../base/process.ts";
import { childEnv } from "../../config/env.ts";
import { repositoryRoot } from "../../config/paths.ts";
import { gitFolders } from "../paths.ts";

function indexOf(folder: string): string | undefined {
  const index = join(gitFolders(folder)[0] ?? "", "index");
  return existsSync(index) ? index : undefined;
}

/** Those of `paths` whose name git's index holds. It may name too many, and costs no process. */
export function maybeTracked(folder: string, paths: readonly string[]): string[] {
  const index = paths.length > 0 && indexOf(folder);
  const names = index ? readFileSync(index) : "";
  return paths.filter((path) => ["\0", "/"].some((end) => names.includes(basename(path) + end)));
}

/**
 * To git, a committed secret that is hidden looks rewritten, and `git diff` would print what it held. So the sandbox
 * gets a copy of the index that takes those files as unchanged.
 */
export async function quietIndex(
  folder: string,
  secrets: readonly string[],
  scratch: string,
): Promise<{ real: string; copy: string } | undefined> {
  const tracked = maybeTracked(folder, secrets);
  const index = tracked.length > 0 && indexOf(folder);
  if (!index) return undefined;
  const { atime, mtime, ctimeMs } = statSync(index);
  const copy = join(scratch, sha256([ctimeMs, ...tracked].join("\0")));
  if (!existsSync(copy)) {
    copyFileSync(index, copy);
    // git tells from the index's own time which of its entries it must check again.
    utimesSync(copy, atime, mtime);
    const root = repositoryRoot(folder);
    const script =
      'git="git -c core.fsmonitor=false -c core.hooksPath=/dev/null"; $git --literal-pathspecs ls-files -z -- "$@" | $git update-index --assume-unchanged -z --stdin';
    const env = childEnv({ GIT_INDEX_FILE: copy });
    await start("/bin/sh", ["-c", script, "sh", ...tracked.map((path) => relative(root, path))], { cwd: root, env })
      .exited;
  }
  return { real: index, copy };
}
