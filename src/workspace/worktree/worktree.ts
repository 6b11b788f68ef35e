import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { TOOL_FOLDERS } from "../../config/checkpointed.ts";
import { realPath } from "../../guard/paths.ts";
import { borrow } from "./borrow.ts";
import { configured, type GitPlace, git, gitRecords, tryGit } from "./git.ts";

/** Where work is done: a repository's root, and a folder in it with forward slashes, "." for the root. */
export interface Site {
  project: string;
  folder: string;
}

/** Plain data, so that another process can save what is in it after this one was killed. */
export interface Worktree {
  root: string;
  /** The site's folder in it. */
  folder: string;
  /** git's own folder for it. The worktree's `.git` file says the same, but a model may have changed that. */
  admin: string;
  git: GitPlace;
  borrowed: string[];
}

/** These are installed programs. Any other filter may be a script of the project, which a model can change. */
const SAFE_FILTERS = ["lfs", "git-crypt"];

async function withoutFilters(project: string): Promise<string[]> {
  const { stdout } = await tryGit({ cwd: project }, ["config", "--name-only", "--get-regexp", "^filter\\."]);
  const names = [...stdout.matchAll(/^filter\.(.+)\.\w+$/gm)].map(([, name = ""]) => name);
  const keys = ["clean=", "smudge=", "process=", "required=false"];
  return names
    .filter((name) => !SAFE_FILTERS.includes(name))
    .flatMap((name) => keys.map((key) => `filter.${name}.${key}`));
}

/**
 * Checks `commit` out in the temp folder. In .runtime, which may lie in a checkout, the project would inherit the
 * package.json and node_modules above it. `onMade` hears of it before it is filled.
 */
export async function addWorktree(site: Site, commit: string, onMade?: (tree: Worktree) => void): Promise<Worktree> {
  const { project } = site;
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), "satyrn-run-")));
  const root = join(scratch, basename(project));
  await git({ cwd: project }, ["worktree", "add", "--quiet", "--detach", "--no-checkout", root, commit]);
  const admin = resolve(
    root,
    readFileSync(join(root, ".git"), "utf8")
      .replace(/^gitdir:/, "")
      .trim(),
  );
  const settings = configured([
    ...(await withoutFilters(project)),
    "core.sparseCheckout=false",
    "core.splitIndex=false",
  ]);
  const options = [...settings, `--git-dir=${admin}`, `--work-tree=${root}`];
  // With an index of satyrn's own, nothing that the agent tells git can hide a change.
  const index = `${root}.index`;
  const place = { cwd: root, options, env: { GIT_INDEX_FILE: index } };
  const tree: Worktree = { root, folder: join(root, site.folder), admin, git: place, borrowed: [] };
  onMade?.(tree);
  try {
    await git(place, ["read-tree", "--reset", "-u", "--no-recurse-submodules", commit]);
    writeFileSync(join(admin, "index"), readFileSync(index));
    mkdirSync(tree.folder, { recursive: true });
    return { ...tree, borrowed: await borrow(project, site.folder, root) };
  } catch (error) {
    removeWorktree(tree);
    throw error;
  }
}

export function removeWorktree({ root, admin }: Worktree): void {
  // git gives a later worktree the same name once this one has been pruned.
  const pointer = join(admin, "gitdir");
  const isOurs = existsSync(pointer) && readFileSync(pointer, "utf8").includes(basename(dirname(root)));
  if (isOurs) rmSync(admin, { recursive: true, force: true });
  try {
    rmSync(dirname(root), { recursive: true, force: true, maxRetries: 3 });
  } catch {
    // A command left a folder there that cannot be emptied; the system clears its temp folder.
  }
}

/** Neither lists nor adds a repository inside the worktree, where `git add` would run that one's configuration. */
async function newFiles(tree: Worktree, isOwn: (path: string) => boolean): Promise<string[]> {
  const listed = await gitRecords(tree.git, ["ls-files", "-z", "--others", "--exclude-standard"]);
  const wanted = listed.filter((path) => isOwn(path) && !path.split("/").some((name) => TOOL_FOLDERS.has(name)));
  const nested = wanted
    .map((path) => join(tree.root, path, ".git"))
    .filter((path, at) => wanted[at]?.endsWith("/") && existsSync(path));
  for (const path of nested) rmSync(path, { recursive: true, force: true });
  return nested.length > 0 ? newFiles(tree, isOwn) : wanted;
}

/** Stores the files as they are now, and gives the id of their tree. */
export async function snapshot(tree: Worktree): Promise<string> {
  const isOwn = (path: string) => !tree.borrowed.some((other) => path === other || path.startsWith(`${other}/`));
  const changed = await gitRecords(tree.git, ["ls-files", "-z", "--modified", "--deleted"]);
  const update = (flags: readonly string[], paths: readonly string[]) =>
    git(tree.git, ["update-index", ...flags, "-z", "--stdin"], paths.map((path) => `${path}\0`).join(""));
  // git refuses to look at a file whose folder has become a link.
  const isPastLink = (path: string) => realPath(join(tree.root, dirname(path))) !== join(tree.root, dirname(path));
  const [gone, rest] = [changed.filter(isPastLink), changed.filter((path) => !isPastLink(path))];
  if (gone.length > 0) await update(["--force-remove"], gone.filter(isOwn));
  const paths = new Set([...rest.filter(isOwn), ...(await newFiles(tree, isOwn))]);
  await update(["--add", "--remove", "--replace"], [...paths]);
  return git(tree.git, ["write-tree"]);
}

/** Gives `paths` the content that they have in `commit`. */
export async function restorePaths(tree: Worktree, commit: string, paths: readonly string[]): Promise<void> {
  const place = { ...tree.git, env: { ...tree.git.env, GIT_LITERAL_PATHSPECS: "1" } };
  await git(place, ["checkout", commit, "--pathspec-from-file=-", "--pathspec-file-nul"], paths.join("\0"));
}
