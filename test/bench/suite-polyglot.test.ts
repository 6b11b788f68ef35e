import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { findProgram } from "../../src/base/process.ts";
import { fetchCommit } from "../../src/bench/suites/polyglot.ts";
import { loadSuite } from "../../src/bench/suites/suite.ts";
import { listTree } from "../../src/bench/suites/tree.ts";
import { scratch } from "../support/cli.ts";
import { exec, prepared } from "./suite-support.ts";

function exercise(home, files, contents) {
  const all = { ".meta/config.json": JSON.stringify({ files }), ".docs/instructions.md": "Double it.", ...contents };
  return Object.fromEntries(Object.entries(all).map(([path, content]) => [`${home}/${path}`, content]));
}

const from = scratch({
  ...exercise(
    "python/exercises/practice/double",
    { solution: ["double.py"], test: ["double_test.py"], example: [".meta/example.py"] },
    {
      ".docs/introduction.md": "Numbers grow.",
      ".approaches/sum/content.md": "n + n",
      ".meta/example.py": "def double(n):\n    return 2 * n\n",
      "double.py": "def double(n):\n    pass\n",
      "double_test.py":
        "import unittest\nfrom double import double\nclass T(unittest.TestCase):\n    def test(self):\n        self.assertEqual(double(2), 4)\n",
    },
  ),
  ...exercise(
    "javascript/exercises/practice/double",
    { solution: ["double.js"], test: ["double.spec.js"], example: [".meta/proof.ci.js"] },
    { "double.js": "", "double.spec.js": "xtest('a');\n", "babel.config.js": "original" },
  ),
});

const load = (filters) => loadSuite("polyglot", { from, ...filters });

test.skipIf(!findProgram("python3"))("exercises are filtered by language and name", async () => {
  const ids = async (filters) => (await load(filters)).map(({ id }) => id);
  expect(await ids({ names: ["double"] })).toEqual(["python/double", "javascript/double"]);
  expect(await ids({ languages: ["Python"] })).toEqual(["python/double"]);
  await expect(load({ languages: ["pyton"] })).rejects.toMatchObject({ hint: 'Did you mean "python"?' });
  await expect(load({ from: scratch() })).rejects.toThrow("is not a copy of Polyglot");
});

test.skipIf(!findProgram("python3"))("a second try gets the failures, and its edit is judged", async () => {
  const [task] = await load({ languages: ["python"] });
  expect(task).toMatchObject({ tries: 2, named: ["double.py"] });
  expect(task.prompt).toMatch(/^Numbers grow.\n\nDouble it.\n\n.*double\.py/);
  const folder = await prepared(task);
  expect(listTree(folder).sort()).toEqual(["double.py", "double_test.py"]);

  writeFileSync(join(folder, "double_test.py"), "");
  const first = await task.judge(folder, "", exec);
  expect(first.passed).toBe(false);
  expect(task.retryPrompt(first.output)).toMatch(/"double\/double_test.py".*None != 4.*Fix the code in double\.py/s);
  expect(first.output).not.toMatch(/in \d+\.\d+s/);

  await task.applyReference(folder);
  expect((await task.judge(folder, "", exec)).passed).toBe(true);
});

test("skipped tests are turned on, helpers restored, and a time limit is reported", async () => {
  const [task] = await load({ languages: ["javascript"] });
  const folder = await prepared(task);
  writeFileSync(join(folder, "babel.config.js"), "tampered");
  const verdict = await task.judge(folder, "", async () => ({ exitCode: undefined, output: "" }));
  expect(verdict).toEqual({ passed: false, output: "The tests did not finish within 180 seconds." });
  expect(readFileSync(join(folder, "double.spec.js"), "utf8")).toBe("test('a');\n");
  expect(readFileSync(join(folder, "babel.config.js"), "utf8")).toBe("original");
});

test("the pinned commit is fetched, not the newest, and a failure leaves nothing", async () => {
  const repository = scratch({ "a.txt": "pinned" });
  const identity = ["-c", "user.name=t", "-c", "user.email=t@example.org", "-c", "commit.gpgsign=false"];
  const git = async (...args) => (await execa("git", [...identity, ...args], { cwd: repository })).stdout;
  await git("init");
  await git("add", ".");
  await git("commit", "-m", "one");
  const commit = await git("rev-parse", "HEAD");
  writeFileSync(join(repository, "a.txt"), "newer");
  await git("commit", "-am", "two");

  const folder = join(scratch(), "copy");
  await expect(fetchCommit(repository, "1".repeat(40), folder)).rejects.toThrow("could not fetch");
  expect(existsSync(folder)).toBe(false);
  await fetchCommit(repository, commit, folder);
  expect(readFileSync(join(folder, "a.txt"), "utf8")).toBe("pinned");
});
