import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { mergeBlock } from "../../src/workspace/source/merge.ts";

const PY = `"""Shop."""
import os

LIMIT = 3


# Adds up.
def total(items):
    """Sum of prices."""
    result = 0
    for item in items:
        result += item.price
    return result


class Cart:
    def __init__(self):
        self.items = []

    @property
    def size(self):
        return len(self.items)

    def add(self, item):
        self.items.append(item)


if __name__ == "__main__":
    print(total([]), os.name)
`;

const JS = `const { join } = require("path");

function one() {
\treturn 1;
}

class Box {
\topen() {
\t\treturn join("a", "b");
\t}

\tshut() {
\t\treturn false;
\t}
}

module.exports = { one, Box };
`;

const INI = "[server]\nhost = a\n# the port\nport = 80\nworkers = 2\n\n[db]\nport = 5432\nname = x\n";
const JSON_FILE = '{\n  "name": "a",\n  "server": {\n    "host": "h",\n    "port": 80\n  },\n  "tags": ["x", "y"]\n}\n';

// Each case: what it shows, the file, the block, the request, then pairs of old and new text in the file.
const CASES = {
  "a.py": [
    [
      "a function replaces its namesake, and keeps its docstring",
      PY,
      "def total(items):\n    return sum(items)\n",
      "",
      "    result = 0\n    for item in items:\n        result += item.price\n    return result",
      "    return sum(items)",
    ],
    [
      "a new function goes after the others, before the main block",
      PY,
      "def half(n):\n    return n / 2\n",
      "",
      "\n\nif __name__",
      "\n\ndef half(n):\n    return n / 2\n\n\nif __name__",
    ],
    [
      "a method without its class, indented by two",
      PY,
      "def add(self, item):\n  self.items += [item]\n",
      "",
      "self.items.append(item)",
      "self.items += [item]",
    ],
    [
      "a new method joins the class",
      PY,
      "def clear(self):\n    self.items = []\n",
      "",
      "append(item)\n",
      "append(item)\n\n    def clear(self):\n        self.items = []\n",
    ],
    [
      "part of a class keeps the other methods and a decorator",
      PY,
      "class Cart:\n    # ... rest unchanged\n    def size(self):\n        return 7\n",
      "",
      "len(self.items)",
      "7",
    ],
    [
      "a new import goes with the others",
      PY,
      "import re\n\ndef half(n):\n    return re\n",
      "",
      "import os\n",
      "import os\nimport re\n",
      "\n\nif __name__",
      "\n\ndef half(n):\n    return re\n\n\nif __name__",
    ],
    ["a constant", PY, "LIMIT = 9\n", "", "LIMIT = 3", "LIMIT = 9"],
    [
      "loose lines from inside a function",
      PY,
      "for item in items:\n    result += item.price * item.count\n",
      "",
      "item.price",
      "item.price * item.count",
    ],
    [
      "a placeholder inside a function keeps what it stands for",
      PY,
      "def total(items):\n    # ... existing code\n    return round(result)\n",
      "",
      "return result",
      "return round(result)",
    ],
    [
      "a definition that is merely left out stays",
      "def a():\n    return 1\n\n\ndef b():\n    return 2\n",
      "def b():\n    return 3\n",
      "make b return 3, as a does not",
      "return 2",
      "return 3",
    ],
    [
      "one that the request names, and the block alone lacks, goes",
      "def a():\n    return 1\n\n\ndef b():\n    return 2\n",
      "def b():\n    return 2\n",
      "drop a",
      "def a():\n    return 1\n\n\n",
      "",
    ],
    [
      "a copy under the name asked for is a rename",
      "def a(x):\n    return x + 1\n",
      "def inc(x):\n    return x + 1\n",
      "a heißt jetzt inc",
      "def a",
      "def inc",
    ],
    [
      "a like function with another body is new",
      "def a(x):\n    return x + 1\n",
      "def dec(x):\n    return x - 1\n",
      "add dec, like a",
      "+ 1\n",
      "+ 1\n\n\ndef dec(x):\n    return x - 1\n",
    ],
    [
      "a script is rewritten line by line",
      'name = input()\nprint("hi", name)\n',
      'name = input().strip()\nprint("hello", name)\n',
      "",
      "input()",
      "input().strip()",
      '"hi"',
      '"hello"',
    ],
    [
      "an import's names are joined",
      "from m import a\n\n\ndef f():\n    return a\n",
      "from m import b\n\ndef g():\n    return b\n",
      "",
      "import a",
      "import a, b",
      "return a\n",
      "return a\n\n\ndef g():\n    return b\n",
    ],
  ],
  "a.js": [
    ["a bare method, into a file with tabs", JS, "shut() {\n  return true;\n}\n", "", "return false", "return true"],
    [
      "a new function and its export",
      JS,
      "function two() {\n  return 2;\n}\nmodule.exports = { two };\n",
      "",
      "\nmodule.exports = { one, Box }",
      "\nfunction two() {\n\treturn 2;\n}\n\nmodule.exports = { one, Box, two }",
    ],
    [
      "export is kept",
      "export function f() {\n  return 1;\n}\n",
      "function f() {\n  return 2;\n}\n",
      "",
      "return 1",
      "return 2",
    ],
    [
      "a function becomes an arrow",
      "function f() {\n  return 1;\n}\nf();\n",
      "const f = () => 2;\n",
      "",
      "function f() {\n  return 1;\n}",
      "const f = () => 2;",
    ],
  ],
  "a.go": [
    [
      "methods of one name are told apart by their type",
      "package a\n\nfunc (a A) N() int {\n\treturn 1\n}\n\nfunc (b B) N() int {\n\treturn 2\n}\n",
      "func (b B) N() int {\n\treturn 1\n}\n",
      "",
      "return 2",
      "return 1",
    ],
  ],
  "a.rs": [
    [
      "one function of an impl",
      "struct S;\n\nimpl S {\n    fn a(&self) -> u8 {\n        1\n    }\n\n    fn b(&self) -> u8 {\n        2\n    }\n}\n",
      "impl S {\n    fn b(&self) -> u8 {\n        3\n    }\n}\n",
      "",
      "  2",
      "  3",
    ],
  ],
  "A.java": [
    [
      "a method",
      "class A {\n  int a() {\n    return 1;\n  }\n\n  int b() {\n    return 2;\n  }\n}\n",
      "int b() {\n  return 3;\n}\n",
      "",
      "return 2",
      "return 3",
    ],
  ],
  "a.ini": [
    ["a key under its section, skipping others", INI, "[db]\nname = y\n", "", "name = x", "name = y"],
    ["a key that two sections have", INI, "[db]\nport = 1\n", "", "5432", "1"],
    ["a new key", INI, "[server]\ndebug = on\n", "", "[server]\n", "[server]\ndebug = on\n"],
    [
      "the whole file without a comment keeps the comment",
      INI,
      INI.replace("# the port\n", "").replace("= 2", "= 4"),
      "",
      "= 2",
      "= 4",
    ],
    ["the whole file without a key drops it", INI, INI.replace("workers = 2\n", ""), "no workers", "workers = 2\n", ""],
  ],
  "a.json": [
    ["a nested key", JSON_FILE, '{"server": {"port": 81}}', "", "80", "81"],
    [
      "a new last key",
      JSON_FILE,
      '{\n  "server": {\n    "port": 80,\n    "tls": true\n  }\n}',
      "",
      "80\n",
      '80,\n    "tls": true\n',
    ],
    ["a line alone", JSON_FILE, '"name": "b"', "", '"a"', '"b"'],
  ],
  "a.md": [
    [
      "a new section is added at the end",
      "# T\n\nOne.\nTwo.\nThree.\nFour.\n",
      "## Use\n",
      "",
      "Four.\n",
      "Four.\n## Use\n",
    ],
  ],
};

describe.each(Object.entries(CASES))("%s", (path, cases) => {
  test.each(cases)("%s", async (_, file, block, request, ...pairs) => {
    let expected = file;
    for (let at = 0; at < pairs.length; at += 2) expected = expected.replace(pairs[at], pairs[at + 1]);
    expect(expected).not.toBe(file);
    expect(await mergeBlock(path, file, block, request)).toBe(expected);
  });
});

describe("a test or a route", () => {
  const it = (title, code, margin = "") =>
    `${margin}it("${title}", () => {\n${margin}  expect(${code}).toBe(3);\n${margin}});\n`;
  const group = (...tests) => `describe("sums", () => {\n${tests.map((one) => it(...one, "  ")).join("\n")}});\n`;
  const [adds, takes] = [
    ["adds", "add(1, 2)"],
    ["takes", "sub(5, 2)"],
  ];
  const head = 'const { add } = require("./a");\n\n';

  test.each([
    ["alone", it(...adds), it(...takes), `${it(...adds)}\n${it(...takes)}`],
    ["after the old one", it(...adds), `${it(...adds)}\n${it(...takes)}`, `${it(...adds)}\n${it(...takes)}`],
    ["in its group", group(adds), group(takes), group(adds, takes)],
    ["indented for its group", group(adds), it(...takes, "  "), group(adds, takes)],
  ])("is added beside its like: %s", async (_, file, block, expected) => {
    expect(await mergeBlock("a.js", head + file, block, "add a test")).toBe(head + expected);
  });

  test("is changed in its title or its code", async () => {
    for (const block of [it("sums", "add(1, 2)"), it("adds", "add(2, 1)")]) {
      expect(await mergeBlock("a.js", head + it(...adds), block, "")).toBe(head + block);
    }
  });
});

test.each([
  ["a.go", "package a\n\nconst (\n\ta = 1\n\tb = 2\n)\n\nfunc f() {}\n", "const a = 5\n"],
  ["a.js", "const a = 1,\n  b = 2;\n\nfunction f() {}\n", "const a = 5;\n"],
  ["a.js", "let a = 1; let b = 2;\n\nfunction f() {}\n", "let a = 5;\n"],
  [
    "a.js",
    "module.exports = {\n  a() {},\n  b: () => 2,\n};\n\nfunction f() {}\n",
    "module.exports = {\n  a() {},\n};\n",
  ],
])("a block drops nothing that shares a declaration with it, unless asked (%#)", async (path, file, block) => {
  await expect(mergeBlock(path, file, block, "change a")).rejects.toThrow("would drop b");
  expect(await mergeBlock(path, file, block, "b can go")).toContain(block);
});

test("a block with nothing in common is not guessed at", async () => {
  expect(await mergeBlock("needs.txt", "flask\n", "requests\n", "")).toBeUndefined();
});

test.each(["{'server': {'port': 81}}", '{"name": "b"', '  "server": {\n    "port": 81,'])(
  "sound JSON is never broken by %j",
  async (block) => {
    const merged = await mergeBlock("a.json", JSON_FILE, block, "").catch(({ message }) => {
      expect(message).toContain("valid JSON");
      return JSON_FILE;
    });
    expect(JSON.parse(merged)).toHaveProperty("tags");
  },
);

test("a method that two classes have is refused without its class", async () => {
  const file = "class A:\n    def m(self):\n        pass\n\nclass B:\n    def m(self):\n        pass\n";
  await expect(mergeBlock("a.py", file, "def m(self):\n    return 1\n", "")).rejects.toThrow("More than one class");
});

test("a file merged into itself is unchanged", async () => {
  for (const [path, file] of Object.entries({ "a.py": PY, "a.js": JS, "a.ini": INI, "a.json": JSON_FILE })) {
    expect(await mergeBlock(path, file, file, "total one port name")).toBe(file);
  }
});

test("whatever functions a block changes, in whatever order, all others stay as they were", async () => {
  const define = (index, value) => `def f${index}(x):\n    return x + ${value}\n`;
  const all = [0, 1, 2, 3, 4, 5];
  await fc.assert(
    fc.asyncProperty(fc.shuffledSubarray(all, { minLength: 1 }), fc.subarray(all), async (changed, named) => {
      const file = all.map((index) => define(index, 1)).join("\n\n");
      const block = changed.map((index) => define(index, 2)).join("\n");
      const merged = await mergeBlock("a.py", file, block, named.map((index) => `f${index}`).join(" "));
      expect(merged).toBe(all.map((index) => define(index, changed.includes(index) ? 2 : 1)).join("\n\n"));
    }),
    { seed: 1, numRuns: 150 },
  );
});
