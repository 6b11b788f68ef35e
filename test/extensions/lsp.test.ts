import { chmodSync, existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { openSandbox } from "../../src/guard/sandbox.ts";
import { scratch } from "../support/cli.ts";
import { isAlive } from "../support/processes.ts";
import { call, sentIn, talk } from "../support/terminal.ts";
import { request, unruly } from "./support.ts";

const files = { "a b é.toy": "\ufeffone\r\nBADold\r\n😀 two\r\n", "private.toy": "hush\n" };
const path = "a b é.toy";
const edit = (old, text) => call("edit", { path, old, new: text });
const serving = (entry, more) => ({
  lsp: { toy: { ...entry, extensions: ["toy"], sandbox: false, ...more } },
  permissions: { allow: ["lsp(toy)"], deny: ["read(private.toy)"] },
});

test.each(["push", "pull"])("only new errors ride on an edit, from a server that works by %s", async (way) => {
  const { entry, pids } = unruly("lsp", way);
  const { results } = await request(
    [
      edit("one", "IFFY\none"),
      edit("one", "x BADold\nBADnew"),
      call("write", { path: "new.toy", content: "BADfirst\n" }),
    ],
    { settings: serving(entry), files },
  );
  expect(results).toEqual([
    `Changed ${path}.`,
    `Changed ${path}.\nNew errors in ${path}:\nline 2: BADold is bad\nline 3: BADnew is bad`,
    "Created new.toy.\nNew errors in new.toy:\nline 1: BADfirst is bad",
  ]);
  expect(pids().map(isAlive)).toEqual([false]);
});

test.each(["save", "busy"])("errors are heard from a server whose way is %s", async (way) => {
  const write = call("write", { path: "new.toy", content: "BADfirst\n" });
  const { results } = await request([write], { settings: serving(unruly("lsp", way).entry) });
  expect(results[0]).toContain("line 1: BADfirst is bad");
});

test("the tool finds a symbol's column, and quotes no file that may not be read", async () => {
  const ask = (action, symbol) => call("lsp", { action, path, symbol });
  const { results } = await request(
    [ask("hover", "a.two()"), ask("references", "one"), ask("definition", "one"), ask("hover", "on")],
    {
      settings: serving(unruly("lsp", "pull").entry),
      files,
    },
  );
  expect(results.slice(0, 2)).toEqual(["at 2:3", `${path}:1: one\nprivate.toy:1`]);
  expect(results.slice(2).join("\n")).toMatch(/language server refused.*has no on\./s);
});

test.each([
  ["crash", "exit code 9"],
  ["hang", "no answer in 2 s"],
])("after a %s the edit stands, and the server is soon given up", async (way, words) => {
  const { entry, pids } = unruly("lsp", way);
  const edits = [edit("one", "uno"), edit("two", "dos"), edit("uno", "un")];
  const { results, stderr } = await request(edits, { settings: serving(entry, { timeout: 2 }), files });
  expect(results).toEqual(edits.map(() => `Changed ${path}.`));
  expect([stderr.includes(words), pids().map(isAlive)]).toEqual([true, [false, false]]);
});

test("in the sandbox a server cannot change the project", async ({ skip }) => {
  const sandbox = openSandbox({ folder: scratch() });
  skip(!(await sandbox.available().finally(() => sandbox.close())));
  const readable = [
    fileURLToPath(new URL("../..", import.meta.url)),
    fileURLToPath(new URL("../../node_modules", import.meta.url)),
  ];
  const settings = { ...serving(unruly("lsp", "litter").entry, { sandbox: true }), sandbox: { readable } };
  const { results, cwd } = await request([edit("one", "BADnew")], { settings, files });
  expect([results[0], existsSync(join(cwd, "cache.tmp"))]).toEqual([expect.stringContaining("BADnew is bad"), false]);
});

test("a server on the PATH costs no token, and starts only after a yes", async () => {
  const { entry, pids } = unruly("lsp", "pull");
  const bin = scratch({ "pyright-langserver": `#!/bin/sh\nexec "${entry.command}" "${entry.args.join('" "')}"\n` });
  chmodSync(join(bin, "pyright-langserver"), 0o755);
  const env = { PATH: bin + delimiter + process.env.PATH };
  const writes = ["a.py", "b.py"].map((name) => call("write", { path: name, content: "BADname = 1\n" }));
  const [bare, unattended] = await Promise.all([request([]), request(writes, { env })]);
  expect([unattended.asked[0], unattended.results, pids()]).toEqual([
    bare.asked[0],
    ["Created a.py.", "Created b.py."],
    [],
  ]);

  const project = { ".satyrn/settings.toml": "[sandbox]\nenabled = false\n" };
  for (const [key, errors] of [
    ["n", 0],
    ["y", 2],
  ]) {
    const { app, server } = await talk([...writes, "Finished."], { env, files: project, args: ["--trust"] });
    app.send("Write them.");
    await app.sees(/Allow lsp\?.*pyright-langserver/s);
    expect(pids()).toEqual([]);
    await app.answer(key);
    if (key === "n") {
      await app.sees("Why not");
      app.send("");
    }
    await app.sees("Finished.");
    expect(sentIn(server.asked[2]).split("BADname is bad").length - 1).toBe(errors);
  }
});
