import { resolve } from "node:path";
import picomatch from "picomatch";
import * as z from "zod";
import { SatyrnError, UsageError } from "../../base/errors.ts";
import { findProgram } from "../../base/process.ts";
import { suggest } from "../../base/text.ts";
import { configPath } from "../../config/paths.ts";
import { readToml } from "../../config/toml.ts";
import { loadFolder } from "./folder.ts";
import { loadPolyglot } from "./polyglot.ts";
import { isFolder } from "./tree.ts";
import type { SuiteFilters, Task } from "./types.ts";

export type { Exec, Reference, Step, SuiteFilters, Task, Verdict } from "./types.ts";

export const DEFAULT_SUITE = "quick";
export const SUITES = [DEFAULT_SUITE, "report", "tuning", "polyglot"];

/** The tasks of a built-in suite or of a folder. A built-in name wins: say `./quick` for a folder of that name. */
export async function loadSuite(nameOrFolder: string, filters: SuiteFilters = {}): Promise<Task[]> {
  const tasks = await allTasks(nameOrFolder, filters);
  const inLanguage = select(tasks, "language", filters.languages, ({ language }) => (language ? [language] : []));
  const chosen = select(inLanguage, "task", filters.names, ({ id }) => [id, id.slice(id.indexOf("/") + 1)]);
  requirePrograms(chosen);
  return chosen;
}

/** A missing interpreter would otherwise count as the agent's failure. */
function requirePrograms(tasks: Task[]): void {
  const missing = [...new Set(tasks.flatMap(({ needs }) => needs))].filter((program) => !findProgram(program));
  if (missing.length === 0) return;
  throw new SatyrnError(
    `These tasks need ${missing.join(" and ")}, which cannot be found.`,
    "Install what is missing, or choose other tasks with --language.",
  );
}

async function allTasks(name: string, filters: SuiteFilters): Promise<Task[]> {
  if (name === "polyglot") return loadPolyglot(filters);
  if (name === "quick") {
    const { tasks } = readToml(configPath("suites", "report", "quick.toml"), z.object({ tasks: z.array(z.string()) }));
    return loadFolder(configPath("suites", "report")).filter(({ id }) => tasks.includes(id));
  }
  if (SUITES.includes(name)) return loadFolder(configPath("suites", name));
  if (isFolder(name)) return loadFolder(resolve(name));
  throw new UsageError(`"${name}" is neither a suite nor a folder.`, suggest(name, SUITES));
}

/** The tasks that have a label matching one of `globs`. A glob that matches nothing is a mistake. */
function select(
  tasks: Task[],
  noun: string,
  globs: readonly string[] | undefined,
  labelsOf: (task: Task) => string[],
): Task[] {
  if (!globs?.length) return tasks;
  const matches = (label: string, glob: string) => glob !== "" && picomatch.isMatch(label, glob, { nocase: true });
  const labels = [...new Set(tasks.flatMap(labelsOf))];
  const unknown = globs.find((glob) => !labels.some((label) => matches(label, glob)));
  if (unknown !== undefined) {
    const hint = labels.length > 0 ? suggest(unknown, labels) : `Its tasks name no ${noun}: leave that filter out.`;
    throw new UsageError(`The suite has no ${noun} "${unknown}".`, hint);
  }
  return tasks.filter((task) => labelsOf(task).some((label) => globs.some((glob) => matches(label, glob))));
}
