import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { expect, test } from "vitest";
import { scratch } from "../support/cli.ts";
import { ask } from "./support.ts";

test.each(["mock", "gpt-oss:20b"])("the first request to %s for hi is at most 500 tokens", async (model) => {
  const { requests, result } = await ask("hi", "Hello.", { args: ["-m", model, "--context", "4096"] });
  const [{ messages, tools, options, truncate }] = requests;
  expect(countTokens(messages.map(({ content }) => content).join("") + JSON.stringify(tools))).toBeLessThanOrEqual(500);
  expect([options.num_ctx, truncate, requests.length]).toEqual([4096, false, 1]);
  expect(result).toMatchObject({ type: "result", reason: "done", text: "Hello.", turns: 1 });
});

test("the system text and tools are the same in another folder on another date", async () => {
  const here = await ask("hi", "Hello.", { env: { TZ: "Pacific/Kiritimati" } });
  const there = await ask("hi", "Hello.", {
    files: { "AGENTS.md": "Use tabs.", "a.py": "" },
    env: { TZ: "Etc/GMT+12" },
  });
  expect(there.requests[0].messages[0]).toEqual(here.requests[0].messages[0]);
  expect(there.requests[0].tools).toEqual(here.requests[0].tools);
});

test("the first message has the instructions, the file list and the named file, and no secret", async () => {
  const root = scratch({
    ".git/HEAD": "",
    "SATYRN.md": "\ufeffRoot rule.\r\n",
    "AGENTS.md": "Overruled.",
    "app/CLAUDE.md": "Folder rule.",
    "app/src/café menu.py": "PRICE = 3\n",
    "app/other.py": "UNASKED = 1\n",
    "app/.env": "PASSWORD=hunter2\n",
  });
  const { told } = await ask('look at "src/café menu.py" and .env', "Done.", { cwd: join(root, "app") });
  for (const part of ["Root rule.\n", "Folder rule.", "other.py", "PRICE = 3"]) expect(told(0)).toContain(part);
  expect(told(0)).not.toMatch(/Overruled|UNASKED|hunter2/);
});

test("long instructions are cut, saying so, and a link out of the project is not followed", async () => {
  const files = { "AGENTS.md": "One more rule to follow here.\n".repeat(3000) };
  const long = await ask("hi", "Hello.", { files, args: ["--context", "4096"] });
  expect(long.told(0)).toMatch(/\[Cut: lines \d+ to 3000 of AGENTS.md/);
  expect(countTokens(long.told(0))).toBeLessThan(4096 / 6);

  const outside = scratch({ "private.md": "Not for the model." });
  mkdirSync(join(outside, "project"));
  symlinkSync(join(outside, "private.md"), join(outside, "project", "AGENTS.md"));
  expect((await ask("hi", "Hello.", { cwd: join(outside, "project") })).told(0)).not.toContain("Not for");
});

test("a long file is cut down to the definition that the request names, found without the file's name", async () => {
  const functions = Array.from({ length: 300 }, (_, n) => `def step_${n}(x):\n    return x + BASE * ${n}\n`);
  const { told } = await ask("step_170 is off by one", "Done.", {
    files: { "lib/steps.py": `BASE = 2\n${functions.join("\n")}` },
  });
  expect(told(0)).toContain(
    "lib/steps.py (part)\n```python\nBASE = 2\n\ndef step_170(x):\n    return x + BASE * 170\n```",
  );
});

test("piped text joins the request", async () => {
  const { told } = await ask("why", "Because.", { input: "line one\r\nline two\r\n" });
  expect(told(0)).toBe("line one\nline two\n\nwhy");
});

test("a request that cannot fit is refused unsent, and is not stored whole", async () => {
  const { result, requests, stdout } = await ask("", "Done.", { input: "y\n".repeat(2_000_000) });
  expect([result.error.message, requests]).toEqual([expect.stringContaining("the window has room for"), []]);
  expect(stdout.length).toBeLessThan(1_000_000);
});
