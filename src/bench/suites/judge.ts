import { rmSync } from "node:fs";
import { dirname, join } from "node:path";
import picomatch from "picomatch";
import type { TaskFile } from "./task-file.ts";
import { clearWay, type Entry, listTree, readEntry, type Tree, textOf, writeTree } from "./tree.ts";
import type { Exec, Verdict } from "./types.ts";

const failed = (output: string): Verdict => ({ passed: false, output });

/** An accent is one character on some disks, and two on others. */
export function matcher(globs: string[]): (path: string) => boolean {
  const matches = picomatch(
    globs.map((glob) => glob.normalize()),
    { dot: true },
  );
  return (path) => matches(path.normalize());
}

/** A question passes when its answer is right and the project is as it was. */
export function judgeAnswer(task: TaskFile, start: Tree, folder: string, answer: string): Verdict {
  const present = new Set(listTree(folder));
  // Agents keep their own notes and caches under new names that start with a dot.
  const added = [...present].find((path) => !start.has(path) && !path.startsWith("."));
  const altered = [...start].find(
    ([path, entry]) => !present.has(path) || !readEntry(folder, path).bytes.equals(entry.bytes),
  );
  const changed = altered?.[0] ?? added;
  if (changed) return failed(`A question must change nothing, but ${changed} changed.`);
  const missing = task.expect?.find((pattern) => !pattern.test(answer.normalize()));
  if (missing) return failed(`The answer does not match ${missing}.`);
  const wrong = task.reject.find((pattern) => pattern.test(answer.normalize()));
  return wrong ? failed(`The answer matches ${wrong}, which is wrong.`) : { passed: true, output: "" };
}

/** A change passes when it damaged nothing else, and its check passes on the original tests and the hidden ones. */
export async function judgeChange(
  task: TaskFile & { check: string },
  { start, hidden }: { start: Tree; hidden: Tree },
  folder: string,
  exec: Exec,
): Promise<Verdict> {
  const [isTestName, isWanted] = [matcher(task.tests), matcher(task.changes ?? [])];
  const isTest = (path: string) => hidden.has(path) || (isTestName(path) && !isWanted(path));
  const present = new Set(listTree(folder));
  for (const [path, before] of start) {
    if (isTest(path)) continue;
    const after = present.has(path) ? readEntry(folder, path) : undefined;
    const damage = task.changes && !isWanted(path) ? anyChange(before, after) : lostLine(before, after, task.concerns);
    if (damage) return failed(`${path} ${damage}, which the task did not call for.`);
  }
  for (const path of present) {
    if (isTest(path)) rmSync(join(folder, path));
    // Python trusts a compiled file whose source has the same size and was saved in the same second.
    if (path.endsWith(".py")) clearWay(folder, join(dirname(path), "__pycache__"));
  }
  writeTree(folder, [...[...start].filter(([path]) => isTest(path)), ...hidden]);
  return runCheck(task.check, folder, task.seconds, exec);
}

export async function runCheck(command: string, folder: string, seconds: number, exec: Exec): Promise<Verdict> {
  const { exitCode, output } = await exec(command, folder, seconds);
  if (typeof exitCode === "number") return { passed: exitCode === 0, output };
  return failed(`${output}\nThe tests did not finish within ${seconds} seconds.`.trim());
}

function anyChange(before: Entry, after: Entry | undefined): string | undefined {
  if (!after) return "was removed";
  // An agent that writes a file back as it was may add or drop the last line break.
  const content = ({ bytes }: Entry) => bytes.toString("latin1").replace(/\r?\n$/, "");
  return content(before) === content(after) ? undefined : "was changed";
}

/** The first line lost from a top-level block that mentions none of `concerns`. Lines may be added and blocks moved. */
function lostLine(before: Entry, after: Entry | undefined, concerns: string[] | undefined): string | undefined {
  if (!concerns) return undefined;
  const linesOf = (text: string) => text.split("\n").map((line) => line.trim());
  const remaining = new Map<string, number>();
  for (const line of linesOf(after ? textOf(after) : "")) remaining.set(line, (remaining.get(line) ?? 0) + 1);
  const blocks = textOf(before).split(/\n\n(?=\S)/);
  for (const line of blocks.filter((block) => !concerns.some((word) => block.includes(word))).flatMap(linesOf)) {
    const count = remaining.get(line) ?? 0;
    if (line && count === 0) return `lost the line "${line}"`;
    remaining.set(line, count - 1);
  }
  return undefined;
}
