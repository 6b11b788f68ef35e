import { existsSync, readdirSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { SatyrnError } from "../../base/errors.ts";
import { slipFor } from "../../base/text.ts";
import { lineOf, openToml } from "../../config/toml.ts";
import { judgeAnswer, judgeChange, matcher } from "./judge.ts";
import { applySteps } from "./reference.ts";
import { readTaskFile, type TaskFile } from "./task-file.ts";
import { isFolder, readTree, writeTree } from "./tree.ts";
import type { Task } from "./types.ts";

const TASK_FILE = "task.toml";
const PARTS = ["files", "hidden"];

/** The tasks in the folders of `suite`, or the one task that it is. */
export function loadFolder(suite: string): Task[] {
  if (existsSync(join(suite, TASK_FILE))) return [loadTask(suite)];
  const folders = readdirSync(suite)
    .sort()
    .map((name) => join(suite, name));
  const unfinished = folders.find(
    (folder) => !existsSync(join(folder, TASK_FILE)) && PARTS.some((sub) => isFolder(join(folder, sub))),
  );
  if (unfinished) throw new SatyrnError(`${unfinished} has no ${TASK_FILE}.`, "Add one: see docs/suites.md.");
  const tasks = folders.filter((folder) => existsSync(join(folder, TASK_FILE))).map(loadTask);
  if (tasks.length > 0) return tasks;
  throw new SatyrnError(`${suite} holds no tasks.`, `Give each task a folder with a ${TASK_FILE}: see docs/suites.md.`);
}

/** Without its files or its hidden tests, a task would run and measure nothing. */
function refuseMisnamed(home: string, base: string[]): void {
  const absent = PARTS.filter((part) => !isFolder(join(home, part)));
  for (const name of readdirSync(home)) {
    const [path, meant] = [join(home, name), slipFor(name, absent)];
    if (meant && isFolder(path) && !base.includes(path))
      throw new SatyrnError(`${path} is no part of a task.`, `Did you mean "${meant}"?`);
  }
}

function loadTask(home: string): Task {
  const path = join(home, TASK_FILE);
  const task = readTaskFile(path);
  const mistake = (key: string, problem: string, hint: string) =>
    new SatyrnError(`${path}:${lineOf(openToml(path).text, [key])}: ${problem}`, hint);
  const base = task.base === undefined ? [] : [resolve(home, task.base)];
  if (!base.every(isFolder)) throw mistake("base", `${base[0]} is not a folder.`, "Give it from the task's folder.");
  refuseMisnamed(home, base);
  const start = readTree(...base, join(home, "files"));
  // The file that was meant could not be changed, so every agent would fail. A file to create is in the prompt.
  for (const glob of task.changes ?? []) {
    const isSound = [...start.keys()].some(matcher([glob])) || task.prompt.includes(basename(glob));
    const meant = !isSound && slipFor(glob, [...start.keys()]);
    if (meant) throw mistake("changes", `the project has no file "${glob}".`, `Did you mean "${meant}"?`);
  }
  const hidden = readTree(join(home, "hidden"));
  const reference = { steps: task.reference, answer: task.answer };
  const { check } = task;
  return {
    id: basename(home),
    kind: task.kind,
    language: task.language,
    steps: task.steps,
    prompt: task.prompt,
    question: check === undefined,
    named: namedFiles(task, [...start.keys()]),
    needs: task.needs,
    tries: 1,
    reference,
    prepare: async (folder) => writeTree(folder, start),
    judge: async (folder, answer, exec) =>
      check === undefined
        ? judgeAnswer(task, start, folder, answer)
        : judgeChange({ ...task, check }, { start, hidden }, folder, exec),
    applyReference: (folder, exec) => applySteps(reference, folder, exec),
  };
}

/** The files that the prompt names, by path or by a name that only one file has. */
function namedFiles(task: TaskFile, existing: string[]): string[] {
  const written = task.reference.flatMap((step) => (step.tool === "write" ? [step.path] : []));
  const listed = (task.changes ?? []).filter((glob) => !/[*?{[]/.test(glob));
  const paths = [...new Set([...existing, ...written, ...listed])];
  const words = task.prompt.match(/[\p{Script=Latin}\d_./-]+/gu) ?? [];
  const named = words.flatMap((raw) => {
    const word = raw.replace(/^\.\/|\.+$/g, "");
    const matches = paths.includes(word) ? [word] : paths.filter((path) => basename(path) === word);
    return matches.length === 1 ? matches : [];
  });
  return [...new Set(named)];
}
