import { readdirSync } from "node:fs";
import { beforeAll, expect, test } from "vitest";
import { jsonLines, satyrn, scratch } from "../support/cli.ts";
import { must, realModelHome, statusOf } from "./support.ts";

// What the model writes is luck. That it loads, reads, writes and is judged is not.

let home;
beforeAll(async () => {
  home = await realModelHome();
});

test("setup has nothing to do the second time, and all that it installed is sound", async () => {
  const before = await statusOf(home);
  const { stderr, exitCode } = await satyrn(["setup", "--yes"], { home });
  expect([exitCode, stderr]).toEqual([0, expect.not.stringMatching(/installing|download|\/s\b/i)]);
  expect(await statusOf(home)).toMatchObject({ running: true, pid: before.pid, model: before.model });
  await must(["verify"], home);
});

test("code -p runs on the model, in the window that status gives", async () => {
  const cwd = scratch();
  const args = ["code", "-p", "Say hello.", "--mode", "read-only", "--timeout", "240", "--json"];
  const { stdout, stderr } = await satyrn(args, { home, cwd });
  const result = jsonLines(stdout).at(-1);
  expect(["done", "loop", "limit"], stderr).toContain(result.reason);
  expect(Math.min(result.usage.read, result.usage.written)).toBeGreaterThan(0);
  expect(readdirSync(cwd)).toEqual([]);
  const { context, loaded } = await statusOf(home);
  expect(loaded).toMatchObject([{ context }]);
});

test("check reaches a verdict, and its exit code agrees", async () => {
  const { stdout, stderr, exitCode } = await satyrn(["check", "--json", "--timeout", "300"], { home });
  const report = JSON.parse(stdout);
  expect(exitCode, stderr).toBe(report.passed ? 0 : 1);
  expect(report.usage.written).toBeGreaterThan(0);
});
