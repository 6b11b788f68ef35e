import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ask, call } from "../agent/support.ts";
import { satyrn, scratch } from "../support/cli.ts";
import { mockServer } from "../support/mock-server.ts";

test("a turn's edits and commands are undone, but not what the person saved while the model wrote", async () => {
  const original = "\ufeffdef f():\r\n\treturn 1\r\n";
  const [home, cwd] = [scratch(), scratch({ "a.py": original, "old.txt": "old" })];
  const read = (path) => readFileSync(join(cwd, path), "utf8");
  const server = await mockServer([
    call("edit", { path: "a.py", old: "    return 1", new: "    x = 2\n    return x" }),
    () => {
      writeFileSync(join(cwd, "notes.txt"), "mine");
      return call("bash", { command: "mv old.txt new.txt" });
    },
    "Done.",
  ]);
  const flags = ["--base-url", server.url, "-m", "mock", "--dialect", "native", "--mode", "full"];
  const run = await satyrn(["code", "-p", "Change things.", ...flags], { home, cwd }).finally(server.close);
  expect(run.exitCode, run.stderr).toBe(0);
  expect([read("a.py"), read("new.txt")]).toEqual(["\ufeffdef f():\r\n\tx = 2\r\n\treturn x\r\n", "old"]);

  const { stdout } = await satyrn(["undo"], { home, cwd });
  expect(stdout).toBe('Undid "Change things."\nRestored: a.py, old.txt\nRemoved: new.txt');
  expect(["a.py", "old.txt", "notes.txt"].map(read)).toEqual([original, "old", "mine"]);
  expect(existsSync(join(cwd, "new.txt"))).toBe(false);
});

test("undo takes back an edit before which the project's tests were run", async () => {
  const files = {
    "add.js": "exports.add = (a, b) => a - b;\n",
    "add.test.js": 'require("node:assert").equal(require("./add.js").add(1, 2), 3);\n',
  };
  const home = scratch();
  const replies = [call("edit", { path: "add.js", old: "a - b", new: "a + b" }), "Done."];
  const { cwd, file, result } = await ask("Fix add.js", replies, { files, home, args: ["--mode", "full"] });
  expect(result).toMatchObject({ changed: ["add.js"], checks: [{ passed: true }] });
  await satyrn(["undo"], { home, cwd });
  expect(file("add.js")).toBe(files["add.js"]);
});

test("what the project's tests destroy when satyrn runs them is undone too", async () => {
  const home = scratch();
  const files = { "data.txt": "precious", "a.test.mjs": 'import "node:assert";\n// todo\n' };
  const added = '(await import("node:fs")).rmSync("data.txt", { force: true });';
  const replies = [call("edit", { path: "a.test.mjs", old: "// todo", new: added }), "Done."];
  const run = await ask("finish a.test.mjs", replies, { files, home, args: ["--mode", "full"] });
  expect(run.result.changed).toEqual(["a.test.mjs", "data.txt"]);
  await satyrn(["undo"], { home, cwd: run.cwd });
  expect(Object.keys(files).map(run.file)).toEqual(Object.values(files));
});
