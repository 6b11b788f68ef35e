import { describe, expect, test } from "vitest";
import { text } from "../../src/model/dialects/text.ts";
import { ask } from "./support.ts";

const F = "```";
const TEXT = ["--dialect", "text", "--mode", "full"];

describe("reading a reply", () => {
  const situation = {
    tools: [],
    isFile: (path) => path === "my notes.txt",
    isProgram: (name) => ["ls", "mv", "test"].includes(name),
  };
  const read = (reply, stop = "done") => text.read({ text: reply, thinking: "", calls: [], stop }, situation);
  const callsIn = (reply) => read(reply).calls.map((call) => [call.name, ...Object.values(call.arguments)]);

  test.each([
    [`a.py\n${F}python\nx = 1\n${F}`, [["write", "a.py", "x = 1\n"]]],
    [`Sure.\n\n**src/a.py**:\n\n${F}\nx = 1\n${F}\nDone.`, [["write", "src/a.py", "x = 1\n"]]],
    [`### File: \`my notes.txt\`\r\n${F}\r\nx\r\n${F}`, [["write", "my notes.txt", "x\n"]]],
    [`${F}js title="a.js"\nx\n${F}`, [["write", "a.js", "x\n"]]],
    [`${F}python\n# a.py\nx = 1\n${F}`, [["write", "a.py", "x = 1\n"]]],
    [`run.sh\n${F}sh\nrm x\n${F}`, [["write", "run.sh", "rm x\n"]]],
    [`R.md\n${F}\n# T\n${F}sh\nls\n${F}\nEnd\n${F}`, [["write", "R.md", `# T\n${F}sh\nls\n${F}\nEnd\n`]]],
    [`${F}bash\nls -l\n${F}`, [["bash", "ls -l"]]],
    [`${F}\nmv a b\n${F}`, [["bash", "mv a b"]]],
    [`${F}console\n$ ls\na.py\n${F}`, [["bash", "ls"]]],
    [
      "rename `a` to `b`\nremove c from d.py",
      [
        ["rename", "a", "b"],
        ["remove", "c", "d.py"],
      ],
    ],
    [`For example, you could change a.py:\n${F}python\nx = 1\n${F}`, []],
    [`It is defined here:\n${F}python\n# a.py\nx = 1\n${F}`, []],
    [`Output:\n${F}\ntest = 3\n${F}`, []],
    ["You could remove c from d.py if you like.", []],
  ])("%j", (reply, expected) => expect(callsIn(reply)).toEqual(expected));

  test("a block that was cut off is never used", () => {
    expect(read(`a.py\n${F}python\ndef f():\n`, "length")).toMatchObject({
      calls: [],
      correction: expect.stringContaining("cut off"),
    });
  });
});

test("a model without tools gets the text dialect, and a change needs no closing turn", async () => {
  const files = { "a.py": "\ufeffdef a():\r\n    return 1\r\n\r\n\r\ndef b():\r\n    return 2\r\n" };
  const run = await ask("a.py: b gives 3", `a.py\n${F}\ndef b():\n  return 3\n${F}`, {
    files,
    server: { capabilities: ["completion"] },
  });
  expect(run.requests.map(({ tools }) => tools)).toEqual([undefined]);
  expect(run.file("a.py")).toBe(files["a.py"].replace("2", "3"));
});

test("it can look, see a fault and try again", async () => {
  const replies = [
    `${F}sh\ncat x.js\n${F}`,
    `x.js\n${F}\nfunction f() { return 2;\n${F}`,
    `x.js\n${F}\nfunction f() { return 2; }\n${F}`,
  ];
  const run = await ask("go", replies, { files: { "x.js": "function f() { return 1; }\n" }, args: TEXT });
  expect(run.told(1)).toContain("return 1");
  expect(run.told(2)).toMatch(/syntax error|not whole code/);
  expect(run.file("x.js")).toBe("function f() { return 2; }\n");
});

test("a definition that the model has not seen is shown to it instead of being replaced", async () => {
  const run = await ask("go", [`z.py\n${F}\ndef f():\n    return 0\n${F}`, "I see."], {
    files: { "z.py": "def f():\n    return 'precious'\n" },
    args: TEXT,
  });
  expect(run.told(1)).toContain("precious");
  expect(run.file("z.py")).toContain("precious");
});

test("a rename reaches every file, and a removal says what still uses the name", async () => {
  const files = {
    "a.py": "def old():\n    pass\n\n\ndef gone():\n    pass\n",
    "b.py": "from a import old, gone\nold()\ngone()\n",
  };
  const run = await ask("go", ["rename old to fresh\nremove gone from a.py", "So it is."], { files, args: TEXT });
  expect([run.file("a.py"), run.file("b.py")]).toEqual([
    "def fresh():\n    pass\n",
    "from a import fresh\nfresh()\ngone()\n",
  ]);
  expect(run.told(1)).toContain("b.py:3: gone()");
});
