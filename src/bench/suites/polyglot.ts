import { existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import * as z from "zod";
import { SatyrnError, UsageError } from "../../base/errors.ts";
import { run } from "../../base/process.ts";
import { type Progress, silent } from "../../base/progress.ts";
import { configPath, runtimePath } from "../../config/paths.ts";
import { readToml } from "../../config/toml.ts";
import { loadExercise } from "./exercise.ts";
import { isFolder } from "./tree.ts";
import type { SuiteFilters, Task } from "./types.ts";

const language = z.strictObject({
  needs: z.array(z.string()),
  command: z.string(),
  skip: z.array(z.string()).optional(),
});
const schema = z.strictObject({
  repository: z.string(),
  commit: z.string(),
  seconds: z.number(),
  languages: z.record(z.string(), language),
});
type Polyglot = z.output<typeof schema>;

/** Aider Polyglot's exercises, from a local copy or else from the pinned commit. */
export async function loadPolyglot({ from, progress = silent }: SuiteFilters): Promise<Task[]> {
  const polyglot = readToml(configPath("suites", "polyglot.toml"), schema);
  const root = from === undefined ? await download(polyglot, progress) : resolve(from);
  const tasks = Object.entries(polyglot.languages).flatMap(([name, rules]) => {
    const practice = join(root, name, "exercises", "practice");
    return (isFolder(practice) ? readdirSync(practice).sort() : [])
      .filter((slug) => isFolder(join(practice, slug, ".meta")))
      .map((slug) => loadExercise(join(practice, slug), { name, seconds: polyglot.seconds, ...rules }));
  });
  if (tasks.length > 0) return tasks;
  throw new UsageError(`${root} is not a copy of Polyglot.`, "Name the folder that holds python/exercises/practice.");
}

async function download({ repository, commit }: Polyglot, progress: Progress): Promise<string> {
  const folder = runtimePath("suites", `polyglot-${commit}`);
  if (existsSync(folder)) return folder;
  progress.note(`Fetching Aider Polyglot from ${repository}`);
  await fetchCommit(repository, commit, folder);
  return folder;
}

/** Git checks every file against the commit's hash. The folder appears only when it is whole. */
export async function fetchCommit(repository: string, commit: string, folder: string): Promise<void> {
  mkdirSync(dirname(folder), { recursive: true });
  const aside = mkdtempSync(join(dirname(folder), `.${basename(folder)}-`));
  try {
    for (const args of [["init"], ["fetch", "--depth=1", repository, commit], ["checkout", commit]]) {
      const env = { GIT_TERMINAL_PROMPT: "0" };
      const { exitCode, stderr } = await run("git", ["-c", "core.autocrlf=false", ...args], { cwd: aside, env });
      if (exitCode === 0) continue;
      throw new SatyrnError(
        `git could not fetch Polyglot: ${stderr.trim().split("\n").at(-1)}`,
        "Check the connection and that git is installed, or use a local copy: see docs/suites.md.",
      );
    }
    if (!existsSync(folder)) renameSync(aside, folder);
  } finally {
    rmSync(aside, { recursive: true, force: true });
  }
}
