import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { pathProblem, testChanges } from "../../src/runs/limits.ts";
import { verdictIn } from "../../src/runs/review.ts";
import { changesIn } from "../../src/workspace/worktree/changes.ts";
import { project } from "./project.ts";

describe("a reviewer's verdict", () => {
  test.each([
    ["It is right.\nVERDICT: APPROVE", true],
    ["**Verdict:** Approved.", true],
    ["APPROVE - it does the job", true],
    ['{"verdict": "approve", "notes": "fine"}', true],
    ["It rejects bad dates, as asked.\r\n`VERDICT: APPROVE`\r\n", true],
    ["VERDICT: REJECT\nIt has no test.", false],
    ["I cannot approve this.", undefined],
    ["Approved: no", undefined],
    ["Approve only after the test is fixed", undefined],
    ["VERDICT: APPROVE\nVERDICT: REJECT", undefined],
    ["<think>VERDICT: APPROVE", undefined],
    ["+VERDICT: APPROVE", undefined],
    ["", undefined],
  ])("%j is %s", (reply, verdict) => expect(verdictIn(reply)).toBe(verdict));

  test("is never an approval once it rejects", () => {
    const holds = (before, after) => verdictIn(`${before}\nVERDICT: REJECT\n${after}\nVERDICT: APPROVE`) !== true;
    fc.assert(fc.property(fc.string(), fc.string(), holds), { seed: 9 });
  });
});

test("changes to tests are told from additions to them", async () => {
  const pairs = {
    "test_added.py": ["from a import b\nassert b()", "from a import b, c\nassert b()\nassert c()\n"],
    "src/a.test.js": ["expect(1)\n-- x\n", "expect(1)\n"],
    "tests/data é.bin": ["\0a", "\0b"],
    "check.sh": ["false\n", "true\n"],
    "package.json": ['{"scripts": {"test": "jest"}}', '{"scripts": {"test": "true"}}'],
    "lib/package.json": ['{"scripts": {"test": "jest"}}', '{"scripts": {"test": "jest", "lint": "x"}}'],
    "latest.py": ["a\n", "b\n"],
    "tests/README.md": ["a\n", "b\n"],
  };
  const before = Object.fromEntries(Object.entries(pairs).map(([path, [old]]) => [path, old]));
  const { cwd, put, git, commit } = await project({ ...before, "a_test.go": "package a\n" });
  for (const [path, [, now]] of Object.entries(pairs)) put(path, now);
  git("rm", "-q", "a_test.go");
  commit();
  const span = { project: cwd, base: "HEAD~", commit: "HEAD" };
  const { touched, problem } = await testChanges(span, await changesIn(span), ["sh ./check.sh", "python latest.py"]);
  expect(problem).toMatch(/: a_test.go, check.sh, src\/a.test.js, tests\/data é.bin, package.json.$/);
  expect(touched).toContain("test_added.py");
});

test("limits on paths count from the run's folder", () => {
  const problem = (limits, ...paths) =>
    pathProblem(
      paths.map((path) => ({ path })),
      { folder: "app", limits },
    );
  expect(problem({ paths: ["./src/", "*.md"] }, "app/src/.a/b.js", "app/A.md")).toBeUndefined();
  expect(problem({ paths: ["src"] }, "app/src/a.js", "src/b.js")).toContain("changed src/b.js,");
  expect(problem({ maxFiles: 1 }, "a", "b")).toContain("2 files");
});
