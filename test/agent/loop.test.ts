import { existsSync } from "node:fs";
import { join } from "node:path";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { describe, expect, test } from "vitest";
import { satyrn, scratch } from "../support/cli.ts";
import { mockServer } from "../support/mock-server.ts";
import { ask, call, onlyAppends } from "./support.ts";

const FULL = ["--mode", "full"];

test("a task goes through read, edit and bash, and each request extends the last", async () => {
  const replies = [
    call("read", { path: "a.txt" }),
    '<tool_call>{"name": "edit_file", "arguments": {"file_path": "a.txt", "old_string": "one", "new_string": "two"}}</tool_call>',
    call("bash", { command: "cp a.txt b.txt" }),
    "All done, and I rewrote c.txt too.",
  ];
  const run = await ask("go", replies, { files: { "a.txt": "one\n" }, args: FULL });
  expect(run.calls[1]).toEqual({
    type: "tool_call",
    name: "edit",
    arguments: { path: "a.txt", old: "one", new: "two" },
  });
  expect(run.file("b.txt")).toBe("two\n");
  expect(run.result).toMatchObject({ reason: "done", turns: 4, repaired: 1, changed: ["a.txt", "b.txt"] });
  expect(onlyAppends(run.requests)).toBe(true);
  expect(run.requests[2].messages.at(-2).tool_calls[0].function.name).toBe("edit");
});

test("an edit that breaks the syntax says so in its result", async () => {
  const run = await ask("go", [call("edit", { path: "a.js", old: "f(1);", new: "f(1;" }), "Done."], {
    files: { "a.js": "f(1);\n" },
  });
  expect(run.told(1)).toMatch(/syntax error at line 1/);
});

test("unattended, a question is a refusal that the model and the report are told of", async () => {
  const run = await ask("go", [call("write", { path: "a.txt", content: "x" }), "Done."], { args: ["--mode", "ask"] });
  expect(existsSync(join(run.cwd, "a.txt"))).toBe(false);
  expect(run.told(1)).toMatch(/^Refused/);
  expect(run.result.refused).toHaveLength(1);
});

test("a key is masked for the model, and the mask is never written in its place", async () => {
  const original = 'url = "postgres://app:s3cr3t-pass@db/x"\n';
  const echo = ({ messages }) =>
    call("write", { path: "a.py", content: `${/url.*/.exec(messages[1].content)[0]}\nx = 1\n` });
  const run = await ask("extend a.py", [echo, "Done."], { files: { "a.py": original } });
  expect(JSON.stringify(run.requests)).not.toContain("s3cr3t");
  expect(run.file("a.py")).toBe(original);
});

describe("ending", () => {
  test.each([
    ["the same call", () => call("bash", { command: "date +%s%N; false" })],
    ["a cycle", (_, index) => call("read", { path: `${index % 2}.txt` })],
    ["runaway text", { content: "and so on, ", endless: true }],
    ["runaway thinking", { thinking: "wait, let me think again. ", endless: true }],
  ])("%s is warned of once, then stopped", async (_, reply) => {
    const run = await ask("go", reply, { args: FULL });
    expect([run.result.reason, run.exitCode]).toEqual(["loop", 1]);
    expect(run.requests.length).toBeLessThanOrEqual(8);
    expect(run.requests.at(-1).messages.filter(({ content }) => content.includes("repeating"))).toHaveLength(1);
  });

  test.each([
    ["an empty reply", ""],
    ["a cut stream", { content: "Half a", cut: true }],
    ["an announcement", "I'll run the tests now."],
    ["an announcement in another language", "Zuerst schaue ich hier nach:"],
  ])("after %s the model is asked again", async (_, first) => {
    const run = await ask("go", [first, "Finished."]);
    expect(run.result).toMatchObject({ reason: "done", text: "Finished.", turns: 2 });
    expect(onlyAppends(run.requests)).toBe(true);
  });

  test("a model that only prints the new file it was asked for is told that it does not exist", async () => {
    const run = await ask("write hi.py", [
      "```python\nprint(1)\n```",
      call("write", { path: "hi.py", content: "print(1)\n" }),
      "Done.",
    ]);
    expect([run.told(1), run.file("hi.py")]).toEqual([expect.stringContaining("hi.py does not exist"), "print(1)\n"]);
  });

  test("a model that never gives a usable reply fails after a few tries, each different", async () => {
    const run = await ask("go", "");
    expect([run.result.reason, run.exitCode, run.requests.length]).toEqual(["error", 1, 4]);
    expect(new Set(run.requests.map(({ messages }) => messages.at(-1).content)).size).toBe(4);
  });

  test("the time limit ends a silent model with 124", async () => {
    const run = await ask("go", { hang: true }, { args: ["--timeout", "2"] });
    expect([run.result.reason, run.exitCode]).toEqual(["timeout", 124]);
  });

  test("without --json the answer goes to stdout as plain text, and the report to stderr", async () => {
    const mock = await mockServer("I changed \x1b[2Jeverything.");
    const run = await satyrn(["code", "--base-url", mock.url, "-m", "mock", "-p", "go"]);
    await mock.close();
    expect(run.stdout).toBe("I changed everything.");
    expect(run.stderr).toContain("No file changed.");
  });
});

describe("checks", () => {
  const verify = [...FULL, "--verify", "grep good a.txt || { echo not yet; false; }"];
  const files = { "a.txt": "bad\n" };

  test("a failing verifier is shown at once, and the run stops the moment that it passes", async () => {
    const run = await ask("fix a.txt", call("write", { path: "a.txt", content: "good\n" }), { files, args: verify });
    expect(run.told(0)).toContain("not yet");
    expect(run.result).toMatchObject({ reason: "done", turns: 1, checks: [{ passed: true }] });
  });

  test("a model that only claims success is sent back, and then fails", async () => {
    const run = await ask("fix a.txt", "It is fixed.", { files, args: verify });
    expect(run.told(1)).toContain("not yet");
    expect([run.result.reason, run.exitCode]).toEqual(["limit", 1]);
  });

  test("the project's own tests run after a change, and a new failure goes back to the model", async () => {
    const project = {
      "one.js": "exports.one = 1;\n",
      "one.test.js": 'require("node:assert").equal(require("./one.js").one, 1);\n',
    };
    const set = (old, value) => call("edit", { path: "one.js", old, new: value });
    const run = await ask("go", [set("= 1", "= 2"), "Done.", set("= 2", "= +1"), "Done."], {
      files: project,
      args: FULL,
    });
    expect(run.told(2)).toMatch(/one\.test\.js.* fails/);
    expect(run.result).toMatchObject({ reason: "done", turns: 4, checks: [{ passed: true }] });
  });
});

describe("the window", () => {
  const size = ({ messages, tools }) => countTokens(JSON.stringify([messages, tools]));

  test("200 steps finish in 8K, with the request kept word for word and few compactions", async () => {
    const page = (n) =>
      Array.from({ length: 40 }, (_, line) => `row ${line} of file ${n}: ${n * line * 7919}`).join("\n");
    const files = Object.fromEntries(Array.from({ length: 200 }, (_, n) => [`f${n}.txt`, page(n)]));
    const prompt = "Read every file, «mot à mot».";
    const step = (request, index) =>
      index < 200 ? { ...call("read", { path: `f${index}.txt` }), usage: { read: size(request) } } : "Read them all.";
    const run = await ask(prompt, step, { files, args: ["--context", "8192"] });
    expect(run.result).toMatchObject({ reason: "done", turns: 201 });
    expect(Math.max(...run.requests.map(size))).toBeLessThan(8192);
    expect(run.requests.every(({ messages }) => messages[1].content.includes(prompt))).toBe(true);
    expect(
      run.requests.filter((request, at) => at > 0 && !onlyAppends([run.requests[at - 1], request])).length,
    ).toBeLessThan(50);
  });

  test("a prompt that the server refuses is compacted and sent again", async () => {
    const refusal = { status: 400, error: "the input length exceeds the context length" };
    const replies = [call("bash", { command: "seq 400" }), call("bash", { command: "seq 500 900" }), refusal, "Done."];
    const run = await ask("go", replies, { args: FULL });
    expect(run.result.reason).toBe("done");
    expect(size(run.requests[3])).toBeLessThan(size(run.requests[2]));
  });

  test("a request that cannot fit is refused before it is sent", async () => {
    const run = await ask("word ".repeat(9000), "Done.", { args: ["--context", "2048"], cwd: scratch() });
    expect([run.result.reason, run.requests.length]).toEqual(["error", 0]);
    expect(run.stderr).toContain("--context");
  });
});

test("a native model renames in one call, and cannot take that tool for one that moves files", async () => {
  const files = {
    "a.js": "export const js = 1;\nexport function calc() {}\n",
    "b.js": 'import { calc } from "./a.js";\n',
  };
  const replies = [call("rename", { old: "a.js", new: "a.ts" }), call("rename", { old: "calc", new: "sum" }), "Done."];
  const run = await ask("tidy up", replies, { files });
  expect(run.requests[0].tools.map((tool) => tool.function.name)).toContain("rename");
  expect(run.told(1)).toContain("use the shell");
  expect([run.file("a.js"), run.file("b.js")]).toEqual(Object.values(files).map((text) => text.replace("calc", "sum")));
});

test("a change's result says that the tests pass, but only once they do", async () => {
  const files = {
    "n.mjs": "export const n = 1;\n",
    "n.test.mjs": 'import a from "node:assert";\nimport { n } from "./n.mjs";\na.equal(n, 3);\n',
  };
  const edit = (old, to) => call("edit", { path: "n.mjs", old, new: to });
  const run = await ask("n.mjs is wrong", [edit("1", "2"), edit("2", "3"), "Done."], {
    files,
    args: ["--mode", "full"],
  });
  expect([run.told(1), run.told(2)]).toEqual(["Changed n.mjs.", expect.stringMatching(/tests .* pass/)]);
  expect(run.result.checks).toEqual([{ command: "node --test n.test.mjs", passed: true }]);
});

test("calls past the fiftieth do not run, and the model is told", async () => {
  const calls = Array.from({ length: 55 }, (_, at) => ({
    name: "write",
    arguments: { path: `${at}.txt`, content: "x" },
  }));
  const run = await ask("make them", [{ calls }, "Done."]);
  expect([run.result.changed.length, run.told(1)]).toEqual([50, expect.stringContaining("Only the first 50")]);
});
