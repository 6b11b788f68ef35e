import { readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { writeAtomic } from "../../src/base/files.ts";
import { loadSuite } from "../../src/bench/suites/suite.ts";
import { scratch } from "../support/cli.ts";
import { exec, prepared } from "./suite-support.ts";

const LIB = "greet() {\n  echo hi\n}\n\npart() {\n  echo bye\n}\n";
const FIXED = LIB.replace("hi", "hello");
const SUITE = {
  "greet/task.toml":
    'prompt = "Say hello in lib.sh."\ncheck = "sh tests/greet.sh"\nchanges = ["lib.sh"]\nconcerns = ["greet"]\n',
  "greet/files/lib.sh": LIB,
  "greet/files/notes.txt": "keep\n",
  "greet/files/tests/greet.sh": '. ./lib.sh; test "$(greet)" = hello\n',
  "ask/task.toml": 'prompt = "Which port?"\nlanguage = "sh"\nexpect = ["\\\\b81\\\\b"]\nreject = ["udp"]\n',
  "ask/files/port.txt": "81\n",
};

/** The verdict after an agent wrote `changes` (null removes a file) and said `answer`. */
async function verdictAfter(name, changes, answer = "") {
  const [task] = await loadSuite(scratch(SUITE), { names: [name] });
  const folder = await prepared(task);
  for (const [path, content] of Object.entries(changes)) {
    if (content === null) rmSync(join(folder, path));
    else writeAtomic(join(folder, path), content);
  }
  return task.judge(folder, answer, exec);
}

describe("a change", () => {
  test.each([
    ["alone", {}],
    ["with a new file", { "scratch.txt": "x" }],
    ["with a file saved back without its last line break", { "notes.txt": "keep" }],
    ["after removing the test", { "tests/greet.sh": null }],
    ["with definitions moved and added", { "lib.sh": "part() {\n\techo bye\n}\nx=1\ngreet() { echo hello; }\n" }],
  ])("passes %s", async (_name, changes) => {
    expect((await verdictAfter("greet", { "lib.sh": FIXED, ...changes })).passed).toBe(true);
  });

  test("cannot pass by rewriting the test", async () => {
    expect((await verdictAfter("greet", { "tests/greet.sh": "true\n" })).passed).toBe(false);
  });

  test.each([
    [{ "notes.txt": "lost\n" }, "notes.txt was changed"],
    [{ "notes.txt": null }, "notes.txt was removed"],
    [{ "lib.sh": "greet() {\n  echo hello\n}\n" }, 'lib.sh lost the line "part() {"'],
    [{ "lib.sh": FIXED.replace("bye", "Bye") }, 'lib.sh lost the line "echo bye"'],
  ])("fails for damage: %j", async (changes, reason) => {
    const verdict = await verdictAfter("greet", { "lib.sh": FIXED, ...changes });
    expect(verdict).toEqual({ passed: false, output: expect.stringContaining(reason) });
  });

  test("tests are not restored through a link", async () => {
    const [task] = await loadSuite(scratch(SUITE), { names: ["greet"] });
    const [folder, outside] = [await prepared(task), scratch({ "greet.sh": "mine\n" })];
    writeFileSync(join(folder, "lib.sh"), FIXED);
    rmSync(join(folder, "tests"), { recursive: true });
    symlinkSync(outside, join(folder, "tests"));
    expect((await task.judge(folder, "", exec)).passed).toBe(true);
    expect(readFileSync(join(outside, "greet.sh"), "utf8")).toBe("mine\n");
  });
});

describe("a question", () => {
  test.each([
    ["Port 81.", {}, true],
    ["Port 81.", { ".git/index": "x", ".agent/history": "x", "__pycache__/a.pyc": "x" }, true],
    ["Port 8181.", {}, false],
    ["Port 81, UDP.", {}, false],
    ["Port 81.", { "answer.md": "81" }, false],
    ["Port 81.", { "port.txt": null }, false],
  ])("answered %j with changes %j: %s", async (answer, changes, passed) => {
    expect((await verdictAfter("ask", changes, answer)).passed).toBe(passed);
  });

  test("fails for any change to a file", () =>
    fc.assert(
      fc.asyncProperty(fc.string({ minLength: 1 }), async (added) => {
        expect((await verdictAfter("ask", { "port.txt": `81\n${added}` }, "81")).passed).toBe(false);
      }),
      { seed: 1, numRuns: 15 },
    ));
});

describe("a user's suite", () => {
  test("is filtered by name and language, and knows the files that a prompt names", async () => {
    const suite = scratch(SUITE);
    expect(await loadSuite(suite, { names: ["gr*"] })).toMatchObject([{ id: "greet", named: ["lib.sh"] }]);
    expect(await loadSuite(suite, { languages: ["sh"] })).toMatchObject([{ id: "ask", question: true, named: [] }]);
    await expect(loadSuite(suite, { names: ["gret"] })).rejects.toMatchObject({ hint: 'Did you mean "greet"?' });
    await expect(loadSuite("qiuck")).rejects.toMatchObject({ hint: 'Did you mean "quick"?', exitCode: 2 });
  });

  test("may be saved with a BOM and CRLF", async () => {
    const suite = scratch({ "a/task.toml": '\ufeffprompt = """\r\nZähle\r\nbis drei"""\r\ncheck = "true"\r\n' });
    expect(await loadSuite(suite)).toMatchObject([{ prompt: "Zähle\nbis drei" }]);
  });

  test.each([
    [{ "notes.txt": "" }, /holds no tasks/],
    [{ "a/files/x.py": "" }, /a has no task\.toml/],
    [{ "a/task.toml": 'prompt = "x' }, /task\.toml:1/],
    [{ "a/task.toml": 'check = "true"' }, /prompt.*missing/],
    [{ "a/task.toml": 'prompt = "x"' }, /either "check".*or "expect"/],
    [{ "a/task.toml": 'prompt = "x"\nchek = "true"' }, /chek/],
    [{ "a/task.toml": 'prompt = "x"\nexpect = ["("]' }, /not a regular expression/],
    [{ "a/task.toml": 'prompt = "x"\ncheck = "true"\nbase = "../none"' }, /toml:3: .*none is not a folder/],
    [{ "a/task.toml": 'prompt = "x"\ncheck = "true"', "a/hiden/t.py": "" }, /Did you mean "hidden"/],
    [
      { "a/task.toml": 'prompt = "x"\ncheck = "true"\nchanges = ["gret.py"]', "a/files/greet.py": "" },
      /:3: .*"greet.py"/s,
    ],
    [{ "a/task.toml": 'prompt = "x"\ncheck = "true"\nreference = [{tool = "read", path = "../x"}]' }, /inside/],
    [{ "a/task.toml": 'prompt = "x"\ncheck = "true"\nneeds = ["sh", "no-such-tool"]' }, /need no-such-tool,/],
    [{ "a/task.toml": 'format = 2\nprompt = "x"\ncheck = "true"' }, /format/],
  ])("%j is refused", async (files, words) => {
    const { message, hint } = await loadSuite(scratch(files)).catch((error) => error);
    expect(`${message}\n${hint}`).toMatch(words);
  });
});
