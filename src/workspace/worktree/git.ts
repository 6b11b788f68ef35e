import { devNull } from "node:os";
import { SatyrnError } from "../../base/errors.ts";
import { type Finished, findProgram, run } from "../../base/process.ts";
import { childEnv } from "../../config/env.ts";

export interface GitPlace {
  cwd: string;
  /** Words that go before git's subcommand. */
  options?: readonly string[];
  env?: Record<string, string>;
}

/** Hooks may be files of the project, which a model can change, and these commands run outside the sandbox. */
const INERT = [`core.hooksPath=${devNull}`, "core.fsmonitor=false", "gc.auto=0", "maintenance.auto=false"];

/** Set when satyrn is started from a hook, and they would point git at the person's own index. */
const INHERITED = { GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_INDEX_FILE: undefined };

export const configured = (settings: readonly string[]) => settings.flatMap((setting) => ["-c", setting]);

export function tryGit(place: GitPlace, args: readonly string[], input?: string): Promise<Finished> {
  const env = childEnv({ ...INHERITED, GIT_OPTIONAL_LOCKS: "0", GIT_TERMINAL_PROMPT: "0", ...place.env });
  const words = [...configured([...INERT, "core.quotePath=false"]), ...(place.options ?? []), ...args];
  return run("git", words, { cwd: place.cwd, env, extendEnv: false, input });
}

/** What git printed, without its last line break. */
export async function git(place: GitPlace, args: readonly string[], input?: string): Promise<string> {
  const { exitCode, stdout, stderr } = await tryGit(place, args, input);
  if (exitCode === 0) return stdout.replace(/\n$/, "");
  if (!findProgram("git")) throw new SatyrnError("Runs need git, and it is not on the PATH.", "Install git.");
  throw new SatyrnError(`git ${args[0]} failed: ${stderr.trim()}`, `Check the repository at ${place.cwd}.`);
}

/** For a command that was given -z. */
export async function gitRecords(place: GitPlace, args: readonly string[]): Promise<string[]> {
  return (await git(place, args)).split("\0").filter(Boolean);
}

/** The commit or tree that `name` stands for, if there is one. */
export async function objectOf(project: string, name: string): Promise<string | undefined> {
  return (await tryGit({ cwd: project }, ["rev-parse", "--verify", "--quiet", name])).stdout.trim() || undefined;
}

export async function headOf(project: string): Promise<string> {
  await git({ cwd: project }, ["rev-parse", "--git-dir"]);
  const head = await objectOf(project, "HEAD");
  if (!head) throw new SatyrnError(`${project} has no commit to start from.`, "Commit its files first.");
  return head;
}

export async function hasUncommitted(project: string): Promise<boolean> {
  return (await git({ cwd: project }, ["status", "--porcelain", "--", ".", ":(exclude).satyrn"])) !== "";
}

/** A commit in the person's name, or in satyrn's where git knows of none. */
export async function commitTree(project: string, tree: string, parent: string, message: string): Promise<string> {
  const known = (await tryGit({ cwd: project }, ["var", "GIT_COMMITTER_IDENT"])).exitCode === 0;
  const options = known ? [] : configured(["user.name=satyrn", "user.email=satyrn@localhost"]);
  const text = `${message.replaceAll("\0", "")}\n`;
  return git({ cwd: project, options }, ["commit-tree", "--no-gpg-sign", "-p", parent, tree], text);
}
