import { existsSync } from "node:fs";
import { join } from "node:path";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { describe, expect, test } from "vitest";
import { firstThought } from "../../src/agent/guide/answer.ts";
import { footOf, wholePart } from "../../src/agent/guide/block.ts";
import { ask } from "./support.ts";

const F = "```";
const SHOP =
  'def total(items):\n    """Sum of prices."""\n    return sum(items)\n\n\ndef tax(x):\n    return x * 0.2\n';
const guided = (prompt, replies, files = { "shop.py": SHOP }, args = []) =>
  ask(prompt, replies, { files, args: ["-m", "smollm3", "--mode", "full", ...args] });

/** A reply of one token, with the chances of the likeliest ones. */
function odds(chances) {
  const top = Object.entries(chances).map(([token, chance]) => ({ token, logprob: Math.log(chance) }));
  const chunk = { message: { content: top[0].token }, logprobs: [{ ...top[0], top_logprobs: top }], done: true };
  return { raw: `${JSON.stringify(chunk)}\n` };
}

test("the first request is at most 500 tokens, and asks for one", async () => {
  const { requests } = await guided("hi", [" explain", "Hello."], {});
  expect(countTokens(requests[0].messages.map(({ content }) => content).join(""))).toBeLessThanOrEqual(500);
  expect(requests[0].options.num_predict).toBe(1);
});

test("a change shows one definition, opens the reply at it, and hangs up when it is whole", async () => {
  const reply = { content: " tax(x):\n    return x * 0.3\n\n\ndef total(items):\n    return 0\n", hang: true };
  const run = await guided("in shop.py, tax is 30% now", [" edit", reply]);
  expect(run.requests[1].messages.at(-2).content).not.toContain("Sum of prices");
  expect(run.told(1)).toMatch(/shop\.py\n```python\ndef$/);
  expect(run.file("shop.py")).toBe(SHOP.replace("0.2", "0.3"));
  expect(run.result).toMatchObject({ reason: "done", turns: 2, changed: ["shop.py"] });
});

test("a hang-up waits for the chunks that are already on their way", async () => {
  const run = await guided("in shop.py, tax is 30% now", [
    " edit",
    { content: " tax(x):\n    return 3\n\nprint(1)", usage: { written: 777 } },
  ]);
  expect(run.file("shop.py")).toBe(SHOP.replace("x * 0.2", "3"));
  expect(run.result.usage.written).toBe(778);
});

test("a docstring is copied for the model, and a forgotten import is added without it", async () => {
  const replies = [" edit", { content: ' total(items):\n    """Sum', hang: true }, "    return math.fsum(items)\n"];
  const run = await guided("make total() exact", replies);
  expect(run.file("shop.py")).toMatch(
    /^import math\n+def total\(items\):\n {4}"""Sum of prices."""\n {4}return math.fsum/,
  );
  expect([run.result.reason, run.requests.length]).toEqual(["done", 3]);
});

test("a new method is begun in its class, and its neighbours are left alone", async () => {
  const stock = "class Stock {\n  add(n) {\n    this.n += n;\n  }\n}\n";
  const run = await guided("Stock in s.js needs take(n)", [" edit", "take`", "(n) {\n    this.n -= n;\n  }\n}"], {
    "s.js": stock,
  });
  expect(run.told(2)).toMatch(/class Stock \{\n {2}take$/);
  expect(run.file("s.js")).toMatch(/this\.n \+= n;\n {2}\}\n+ {2}take\(n\) \{\n {4}this\.n -= n;\n {2}\}\n\}\n$/);
});

test.each([
  [`# T\n\nRun:\n${F}sh\nmake`, `# T\n\nRun:\n${F}sh\nmake\n${F}\n`],
  [`# T\n${F}`, "# T\n"],
])("the document %j is written with its fences paired", async (reply, file) => {
  expect((await guided("write notes.md", [" create", reply], {})).file("notes.md")).toBe(file);
});

test("nothing in the answer to a question is written or run", async () => {
  const example = `Like so:\nshop.py\n${F}python\ndef tax(x):\n    return 0\n${F}\n${F}sh\nrm shop.py\n${F}`;
  const run = await guided("show me how to drop the tax in shop.py", [" show", example]);
  expect([run.calls, run.file("shop.py"), run.result.text]).toEqual([[], SHOP, example]);
});

test("with a failing verifier, a request is no question", async () => {
  const args = ["--verify", "grep -q 0.3 shop.py"];
  const run = await guided("why is tax in shop.py wrong", [" explain", "(x):\n    return x * 0.3\n"], undefined, args);
  expect([run.result.reason, run.file("shop.py")]).toEqual(["done", SHOP.replace("0.2", "0.3")]);
});

test("a doubtful verdict is asked for again, and the two are added", async () => {
  const replies = [odds({ " edit": 0.55, " explain": 0.4 }), odds({ " review": 0.9, " edit": 0.1 }), "It is fine."];
  const run = await guided("thoughts on shop.py", replies);
  expect(run.told(1)).toBe("thoughts on shop.py\nKind:");
  expect([run.calls, run.result.text]).toEqual([[], "It is fine."]);
});

test("a renaming and a removal are done by code, without showing the file", async () => {
  const files = { "shop.py": SHOP, "main.py": "from shop import total\nprint(total([]))\n" };
  const renamed = await guided("total soll summe heißen", [" rename", "total` to `summe`"], files);
  expect(renamed.file("main.py")).toBe("from shop import summe\nprint(summe([]))\n");
  expect(JSON.stringify(renamed.requests)).not.toContain("Sum of prices");
  const removed = await guided("tax can go", [" delete", "tax` from `shop.py`."], files);
  expect(removed.file("shop.py")).toBe(SHOP.slice(0, SHOP.indexOf("\n\n\n") + 1));
});

test("a name that the person never gave is only suggested, and a file's name makes it a command", async () => {
  const invented = await guided("a better name for tax", [" rename", "tax` to `vat`", "Call it vat."]);
  expect([invented.file("shop.py"), invented.result.text]).toEqual([SHOP, "Call it vat."]);
  const moved = await guided("rename shop.py to store.py", [
    " rename",
    "shop.py` to `store.py`",
    "mv shop.py store.py\n",
  ]);
  expect([moved.file("store.py"), moved.requests.length]).toEqual([SHOP, 3]);
});

test("a new program is written even when the model takes the request for a command", async () => {
  const files = { "package.json": '{"type": "module"}' };
  const run = await guided("write hello.js", [" shell", 'console.log("hello");\n'], files);
  expect(run.told(1)).toContain("ES module");
  expect(run.file("hello.js")).toBe('console.log("hello");\n');
});

test.each(["sed -i 's/80.*/100/' a.json\n", "echo 100 > a.json\n"])(
  "the blind edit %j becomes a block",
  async (blind) => {
    const run = await guided("width 100 in a.json", [" shell", blind, '{"width": 100}'], {
      "a.json": '{"width": 80, "b": 1}\n',
    });
    expect([run.calls.map(({ name }) => name), run.file("a.json")]).toEqual([["write"], '{"width": 100, "b": 1}\n']);
  },
);

test("a new program that only defines its function is made to call it", async () => {
  const run = await guided("write hi.py", [" create", `def hi():\n    print(1)\n${F}`, "    hi()\n"], {});
  expect(run.file("hi.py")).toBe('def hi():\n    print(1)\n\n\nif __name__ == "__main__":\n    hi()\n');
});

test("a failed command is tried again, and what one prints is put in words", async () => {
  const run = await guided("count the lines", [" shell", "wc -l nothing.py\n", "wc -l shop.py\n", "Seven."]);
  expect(run.requests[2].messages.at(-2).content).toContain("Files: shop.py");
  expect(run.result).toMatchObject({ reason: "done", text: "Seven." });
});

test("a second try that only makes the missing folder goes on to the job", async () => {
  const run = await guided("put it away", [" shell", "mv shop.py old/\n", "mkdir old\n"]);
  expect([run.result.reason, run.file("old/shop.py")]).toEqual(["done", SHOP]);
});

test("with only a failing test to go on, the model follows the calls to the cause", async () => {
  const files = {
    "days.js": "exports.next = 0;\nfunction step(n) {\n  return n + 2;\n}\nmodule.exports = { step };\n",
    "plan.js":
      'const { step } = require("./days.js");\nfunction due(n) {\n  return step(n);\n}\nmodule.exports = { due };\n',
    "plan.test.js": 'const { due } = require("./plan.js");\nrequire("node:assert").equal(due(1), 2);\n',
  };
  const run = await guided("the build is red", [" fix", "step`", "(n) {\n  return n + 1;\n}\n"], files);
  expect(run.file("days.js")).toBe(files["days.js"].replace("+ 2", "+ 1"));
  expect(run.result).toMatchObject({ reason: "done", checks: [{ passed: true }] });
});

test("a model that changes nothing is not reported as done", async () => {
  const run = await guided("in shop.py, tax is 30% now", [" edit", " tax(x):\n    return x * 0.2\n"]);
  expect([run.result.reason, run.exitCode]).toEqual(["limit", 1]);
});

test("a block that was cut off is not written", async () => {
  const run = await guided("write a.py", [" create", { content: "print(1)\n", done_reason: "length" }], {});
  expect([existsSync(join(run.cwd, "a.py")), run.exitCode]).toEqual([false, 1]);
});

describe("where a part ends", () => {
  test.each([
    ["def f", "def f(x):\n    return 1\n\nprint", "def f(x):\n    return 1"],
    ["def f", "def f(x):\n    return 1\n\n", undefined],
    [
      "def f",
      'def f(\n    x,\n):\n    s = """\nflush left\n"""\n    return s\nx',
      'def f(\n    x,\n):\n    s = """\nflush left\n"""\n    return s',
    ],
    ["def f", "def f(x):\n    return cleaned(x)\n\ndef cleaned(x):\n", undefined],
    ["function f", 'function f() {\n  return "}";\n}\n', 'function f() {\n  return "}";\n}'],
    ["function f", "function f() {\n  if (a) {\n  }\n", undefined],
    ["class A {\n  f", "class A {\n  f() {\n    g();\n  }\n", "class A {\n  f() {\n    g();\n  }"],
    ["A", "A = [\n  1,\n]\n", "A = [\n  1,\n]"],
  ])("%j in %j", (head, code, part) => expect(wholePart(code, head, "")).toBe(part));

  test("a class that the head opened is closed once", () => {
    expect(footOf("class A {\n  f() {\n  }", "class A {\n  f")).toBe("\n}");
    expect(footOf("class A {\n  f() {\n  }\n}", "class A {\n  f")).toBe("");
  });
});

test.each([
  ["It is in a.py. It gives 1.5. So", "It is in a.py. It gives 1.5."],
  ["No.\n\nThe", "No."],
  ["Two faults:\n\n1. One. Really.\n2. Two. And", undefined],
  ["Just one sentence.", undefined],
])("an answer that begins %j ends at %j", (text, cut) => expect(firstThought(text)).toBe(cut));

describe("in the native dialect", () => {
  const native = (prompt, replies) => guided(prompt, replies, undefined, ["--dialect", "native"]);

  test("a call is opened at the definition, read as JSON, and kept as a call", async () => {
    const said = String.raw` tax(x):\n    print(\"a\\n\", "b")\n    return x * 0.3\n"}} That is all.`;
    const run = await native("in shop.py, tax is 30% now", [" edit", said]);
    expect(run.told(1)).toMatch(/<tool_call>\n\{"name": "write", "arguments": \{"path": "shop.py", "content": "def$/);
    expect(run.requests[1].tools.map((tool) => tool.function.name)).toContain("write");
    expect(run.file("shop.py")).toBe(SHOP.replace("return x * 0.2", 'print("a\\n", "b")\n    return x * 0.3'));
    expect(run.result).toMatchObject({ reason: "done", turns: 2, repaired: 0 });
  });

  test("a command ends at its closing quote", async () => {
    const run = await native("make a copy", [" shell", 'cp shop.py \\"a b\\"", "background": false}}']);
    expect(run.file("a b")).toBe(SHOP);
  });

  test("a call that runs out of tokens is not run", async () => {
    const cut = { content: " tax(x):\\n    return x *", done_reason: "length" };
    const run = await native("in shop.py, tax is 30% now", [" edit", cut, cut]);
    expect([run.calls, run.file("shop.py")]).toEqual([[], SHOP]);
  });
});
