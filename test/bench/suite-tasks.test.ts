import { existsSync } from "node:fs";
import { join, relative } from "node:path";
import { execa } from "execa";
import { describe, expect, test } from "vitest";
import { findProgram } from "../../src/base/process.ts";
import { loadFolder } from "../../src/bench/suites/folder.ts";
import { loadSuite } from "../../src/bench/suites/suite.ts";
import { listTree } from "../../src/bench/suites/tree.ts";
import { configPath, packageRoot } from "../../src/config/paths.ts";
import { exec, prepared } from "./suite-support.ts";

const halves = {
  tuning: loadFolder(configPath("suites", "tuning")),
  report: loadFolder(configPath("suites", "report")),
};

describe.each(Object.entries(halves))("%s", (_name, tasks) => {
  test.skipIf(!findProgram("python3")).concurrent.for(tasks.map((task, index) => [index + 1, task]))(
    "task %i fails untouched and passes with its reference",
    async ([, task], { expect }) => {
      // Saying the prompt back must not count as an answer.
      expect((await task.judge(await prepared(task), task.prompt, exec)).passed, task.id).toBe(false);
      const folder = await prepared(task);
      for (const { tool, path } of task.reference.steps) {
        if (tool === "read") expect(existsSync(join(folder, path)), path).toBe(true);
      }
      const verdict = await task.judge(folder, await task.applyReference(folder), exec);
      expect(verdict.passed, `${task.id}: ${verdict.output}`).toBe(true);
    },
  );

  test("a quarter take several steps in a large project, and name no file", async () => {
    const several = tasks.filter((task) => task.steps === "several");
    expect([tasks.length, several.length]).toEqual([16, 4]);
    for (const task of several) {
      expect(task.named).toEqual([]);
      expect(listTree(await prepared(task)).length).toBeGreaterThanOrEqual(50);
    }
  });
});

test("the halves have the same mix, and share no task", () => {
  const mix = (tasks) => tasks.map(({ kind, steps }) => `${kind} ${steps}`).sort();
  expect(mix(halves.report)).toEqual(mix(halves.tuning));
  expect(new Set([...halves.report, ...halves.tuning].map(({ id }) => id)).size).toBe(32);
});

test.skipIf(!findProgram("python3"))("quick is six of the reporting tasks", async () => {
  const quick = (await loadSuite("quick")).map(({ id }) => id);
  expect(quick).toHaveLength(6);
  expect(halves.report.map(({ id }) => id)).toEqual(expect.arrayContaining(quick));
});

test("no task file has a name that npm leaves out of a package, or that git ignores", async () => {
  const files = listTree(configPath("suites")).map((path) => relative(packageRoot, configPath("suites", path)));
  expect(files.filter((path) => /(^|\/)(\.[^/]*|package-lock\.json|[^/]*\.orig)$/.test(path))).toEqual([]);
  const ignored = await execa("git", ["check-ignore", ...files], { cwd: packageRoot, reject: false });
  expect(ignored.stdout).toBe("");
});
