import { existsSync } from "node:fs";
import { join } from "node:path";
import { readText } from "../../base/files.ts";
import { gitFolders, realPath, under } from "../paths.ts";
import { type Behaviour, type Describe, HERE, type Parsed, parseArgs, uses } from "./use.ts";
import type { Arg } from "./words.ts";

const set = (names: string) => new Set(names.split(" "));

/** These print what files hold. */
const SHOWING = set("diff show blame grep cat-file");
const LOOKING = set("status log ls-files ls-tree rev-parse rev-list shortlog describe merge-base show-ref version");
const CHANGING = set(
  "add am bisect checkout cherry-pick commit fetch filter-branch gc init merge mv prune pull push rebase repack " +
    "replace reset restore revert rm switch update-index update-ref",
);

const lists =
  (...words: string[]) =>
  ({ operands: [verb] }: Parsed) =>
    words.includes(verb?.text ?? "");
const listsNames = ({ operands, options, has }: Parsed) =>
  options.every(({ name }) =>
    /^(-[arvln]|--(all|list|remotes|verbose|show-current|merged|contains|sort))$/.test(name),
  ) &&
  (operands.length === 0 || has("-l", "--list", "--merged", "--contains"));

/** Subcommands that change the repository unless this test passes. */
const MIXED = new Map<string, (parsed: Parsed) => boolean>([
  ["branch", listsNames],
  ["tag", listsNames],
  ["stash", lists("list", "show")],
  ["worktree", lists("list")],
  ["submodule", lists("", "status")],
  ["remote", lists("", "get-url")],
  ["reflog", (parsed) => !lists("expire", "delete", "drop", "write")(parsed)],
  [
    "config",
    ({ operands, options, has }) =>
      has("--get", "--list", "-l") ||
      (operands.length === 1 && options.length === 0 && !!operands[0]?.text.includes(".")),
  ],
]);

/** Options that run a program, write a file or read one from anywhere. */
const UNSAFE_OPTIONS = [
  ...["--output", "--ext-diff", "--textconv", "--filters", "--open-files-in-pager", "-O", "--show-signature", "--help"],
  ...[
    "--no-index",
    "--untracked",
    "--contents",
    "--file",
    "--exclude-from",
    "--ignore-revs-file",
    "--pathspec-from-file",
  ],
];

const RUNS_A_PROGRAM =
  /\b(fsmonitor|hookspath|pager|external|textconv|command|clean|smudge|process|program|worktree|promisor|partialclone|showsignature)\s*=|\[\s*(include|pager|hook)/i;

/** Whether the repository's own settings could make a git that only looks run a program. */
function runsPrograms(folder: string): boolean {
  // A folder with a HEAD may pass for a bare repository, with settings of its own.
  if (existsSync(join(folder, "HEAD"))) return true;
  return gitFolders(folder).some(
    (git) =>
      ["config", "config.worktree"].some((name) => RUNS_A_PROGRAM.test(readText(join(git, name)) ?? "")) ||
      ["modules", "hooks/post-index-change"].some((name) => existsSync(join(git, name))),
  );
}

/** Whether it prints files from commits, which the sandbox cannot hide, other than those named as `HEAD:path`. */
function printsCommits(name: string, { operands, has }: Parsed, folders: readonly string[]): boolean {
  if (name === "show" || name === "cat-file") return !operands.at(-1)?.text.includes(":") && !has("--stat", "-s");
  if (name !== "diff" && name !== "grep") return name !== "blame";
  const isFile = ({ text }: Arg) => folders.some((folder) => existsSync(under(folder, text)));
  return has("--cached", "--staged") || !operands.slice(name === "grep" && !has("-e") ? 1 : 0).every(isFile);
}

function subcommand(name: string, args: Arg[], folders: readonly string[]): Behaviour {
  const parsed = parseArgs(args);
  if (name === "clean") {
    if (parseArgs(args, "-e --exclude").has("-n", "--dry-run")) return {};
    return { doubt: "git clean deletes files that undo may not hold" };
  }
  const looks = MIXED.get(name)?.(parsed);
  if (CHANGING.has(name) || looks === false) return { changesGit: true, uses: uses("list", [HERE]) };
  if (!looks && !SHOWING.has(name) && !LOOKING.has(name)) return {};
  const shows = SHOWING.has(name) || name === "stash" || parsed.has("-p", "-u", "-U", "-L", "-v", "--patch");
  const paths = parsed.operands.map((arg) => ({ ...arg, text: arg.text.replace(/^[^:]*:/, "") }));
  return {
    readOnly: !parsed.has(...UNSAFE_OPTIONS) && name !== "submodule" && !(name === "config" && parsed.has("-f")),
    uses: [
      ...uses(shows || name === "log" ? "history" : "list", [HERE]),
      ...uses("commits", shows && printsCommits(name, parsed, folders) ? [HERE] : []),
      ...uses("read", shows ? paths : []),
      ...uses("write", parsed.values("--output")),
    ],
  };
}

export const git: Describe = (args, folders) => {
  const { operands, options, values } = parseArgs(args, "-C -c --git-dir --work-tree --namespace --config-env", true);
  const [name, ...rest] = operands;
  if (!name) return { readOnly: options.every((option) => option.name === "--version") };
  const behaviour = subcommand(name.text, rest, folders);
  const moved = (arg: Arg) =>
    values("-C").reduceRight(
      (path, { text, known }) => ({ text: under(text || ".", path.text), known: known && path.known }),
      arg,
    );
  const plain = options.every((option) => ["-C", "-P", "--no-pager", "--no-optional-locks"].includes(option.name));
  const aliased = values("-c", "--config-env").some(({ text }) => /^alias\./i.test(text));
  return {
    ...behaviour,
    readOnly:
      behaviour.readOnly && plain && !folders.some((folder) => runsPrograms(realPath(under(folder, moved(HERE).text)))),
    uses: behaviour.uses?.map((use) => ({ ...use, arg: moved(use.arg) })),
    doubt: aliased || !name.known ? "satyrn cannot tell what git will do" : behaviour.doubt,
    plainly: operands,
  };
};
