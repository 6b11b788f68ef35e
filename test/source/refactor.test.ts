import { expect, test } from "vitest";
import { findProgram } from "../../src/base/process.ts";
import { removeFrom, renameIn } from "../../src/workspace/source/refactor.ts";
import { newProblems } from "../../src/workspace/source/syntax.ts";

test("a rename follows code and __all__, and leaves strings, longer names and module paths", async () => {
  const source = (name) =>
    `from calc import ${name}\n__all__ = ["${name}"]\nprint("é calc", f"{${name}(1)}", calculate, x.${name})\n`;
  expect(await renameIn("a.py", source("calc"), "calc", "total")).toBe(source("total"));
});

test.each([
  ["a.js", 'const path = require("path");\nconsole.log(path.log, NAME(), util.NAME());\n'],
  ["a.py", "import os, math\nimport util\nprint(math.log(2), os.path.log, NAME(), util.NAME())\n"],
  ["a.go", 'package a\n\nimport (\n\t"math"\n\t"app/util"\n)\n\nvar x = math.log(NAME(util.NAME))\n'],
])("a rename in %s leaves the language's own library", async (path, source) => {
  expect(await renameIn(path, source.replaceAll("NAME", "log"), "log", "note")).toBe(source.replaceAll("NAME", "note"));
});

test("a removal does not take what is declared beside it", async () => {
  await expect(removeFrom("a.go", "package a\n\nconst (\n\tA = 1\n\tB = 2\n)\n", "A")).rejects.toThrow("with B");
});

test("a removal takes the comment and the export too", async () => {
  const kept = "function a() {}\n\n";
  const file = `${kept}// Old.\nfunction b() {\n  return 1;\n}\n\nmodule.exports = { a, b };\n`;
  expect(await removeFrom("a.js", file, "b")).toBe(`${kept}module.exports = { a };\n`);
});

test.each([
  ["a.js", "let a = 1;\n", "let a = (1;\n", /syntax error at line 1/],
  ["a.js", "const a = 1;\n", "const a = 1;\nconst a = 2;\n", /a is declared twice/],
  ["a.json", "{}", '{"a": 1,}', /syntax error/],
  ["a.toml", "", "a = \n", /syntax error/],
  ["a.yml", "a: 1\n", "a: [1\n", /syntax error/],
])("a change that breaks %s says so", async (path, before, after, expected) => {
  expect((await newProblems(path, before, after))[0].text).toMatch(expected);
  expect(await newProblems(path, after, `\n${after}`)).toEqual([]);
});

test.skipIf(!findProgram("python3"))("Python is compiled, so indentation and unknown names are found", async () => {
  expect(await newProblems("a.py", "", "def f():\nreturn 1\n")).toEqual([{ text: expect.stringContaining("line 2") }]);
  expect(await newProblems("a.py", "", "def f(x):\n    return re.sub(x, g)\n")).toEqual([
    { text: "g is not defined", unknown: "g" },
    { text: "re is not imported", module: "re" },
  ]);
});
