import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { satyrn } from "../support/cli.ts";
import { call, count, isWarming, KEYS, scriptedServer, sentIn, talk, until } from "../support/terminal.ts";

const gate = () => {
  let open;
  return Object.assign(new Promise((resolve) => (open = resolve)), { open: (value) => open(value) });
};

test("a turn shows thinking folded, calls, diffs and output, and can be undone", async () => {
  const { app, cwd } = await talk(
    [
      { thinking: "The sign is wrong.", ...call("edit", { path: "calc.py", old: "a - b", new: "a + b" }) },
      call("bash", { command: "seq 101 120" }),
      "It **adds** now:\n\n```python\nreturn a + b\n```",
    ],
    { files: { "calc.py": "def add(a, b):\n    return a - b\n" }, args: ["--mode", "full"], rows: 50 },
  );
  app.send("fix @calc.py please");
  await app.sees("Done in");
  expect(app.text()).toMatch(/● edit calc.py {2}\+1 -1\n.*def add.*\n +2 - +return a - b\n +2 \+ +return a \+ b/);
  expect(app.text()).toMatch(/● bash seq 101 120[\s\S]*│ 120[\s\S]*It adds now/);
  expect(app.text()).not.toMatch(/sign is wrong|│ 102/);
  expect(app.raw()).toContain("\x1b[35mreturn");
  expect(app.window()).toMatch(/full · mock · \d+% of \d+k · cache \d+%/);

  app.type(KEYS.ctrl("o"));
  await app.sees(/The sign is wrong[\s\S]*│ 102/);
  expect(count(app.text(), "● edit")).toBe(1);

  app.send("/diff");
  await app.sees(/› \/diff\n\n +calc.py\n[\s\S]*\+ +return a \+ b/);
  app.send("/undo");
  await until(() => expect(readFileSync(join(cwd, "calc.py"), "utf8")).toContain("a - b"));
  app.send("/redo");
  await until(() => expect(readFileSync(join(cwd, "calc.py"), "utf8")).toContain("a + b"));
});

test("the model reads ahead, and a file as soon as the draft names it", async () => {
  const { app, server } = await talk("Fine.", { files: { "notes.py": "marker = 4711\n" } });
  await until(() => expect(server.requests.some(isWarming)).toBe(true));
  app.type("explain notes.py ");
  await until(() => expect(sentIn(server.requests.at(-1))).toContain("marker = 4711"));
  expect(server.asked).toEqual([]);
});

test("Escape cancels in every phase, and the conversation goes on", async () => {
  const phases = [
    [{ hang: true }, /Reading.* · \d+ s/],
    [{ thinking: "hmm and hmm", hang: true }, /Thinking · \d+ s/],
    [
      { content: `Half of a long reply: ${[...Array(900).keys()].join(" ")}`, pieceMs: 150, hang: true },
      /Writing · \d+ s · \d+ tokens · [\d.]+ tok\/s/,
    ],
    [call("bash", { command: "echo live-$((6*7)); sleep 600" }), /live-42[\s\S]*Running · \d+ s/],
  ];
  const { app, server } = await talk([...phases.map(([reply]) => reply), "Still here."], {
    args: ["--mode", "full"],
    server: { loaded: 8192 },
  });
  for (const [at, [, status]] of phases.entries()) {
    app.send(`request ${at}`);
    await until(() => expect(server.asked).toHaveLength(at + 1));
    await app.sees(status);
    app.type(KEYS.escape);
    await until(() => expect(count(app.text(), "Interrupted after")).toBe(at + 1));
  }
  app.send("and now?");
  await app.sees("Still here.");
  expect(app.text()).toContain("Half of a long");
  expect(sentIn(server.asked.at(-1))).toContain("request 3");
});

test("Escape cancels while the model loads", async () => {
  const { app } = await talk({ hang: true }, { server: { warming: { hang: true } } });
  await app.sees(/Loading the model.*keep typing/);
  app.send("hello");
  await app.sees(/Loading the model.*Esc cancels/);
  app.type(KEYS.escape);
  await app.sees("Interrupted after");
});

test("text sent before the conversation has opened waits, and Escape gives it back", async () => {
  const opened = gate();
  const routes = { "POST /api/show": () => opened.then(() => ({ capabilities: ["completion", "tools"] })) };
  const { app, server } = await talk("Hello.", { server: { routes } });
  app.send("early words");
  await app.sees("1 queued");
  app.type(KEYS.escape);
  await app.sees("› early words");
  app.send(" and more");
  opened.open();
  await app.sees("Hello.");
  expect(sentIn(server.asked[0])).toContain("early words and more");
});

test("text typed during a turn is delivered at the next step, or starts the next turn", async () => {
  const [first, second] = [gate(), gate()];
  const { app, server } = await talk([() => first, () => second, "Third."], { files: { "a.txt": "x\n" } });
  app.send("look around");
  await until(() => expect(server.asked).toHaveLength(1));
  app.send("use spaces");
  await app.sees("↳ use spaces");
  app.type(KEYS.up);
  await app.sees("› use spaces");
  app.send(", not tabs");
  await app.sees("↳ use spaces, not tabs");
  first.open(call("read", { path: "a.txt" }));
  await until(() => expect(server.asked).toHaveLength(2));
  expect(count(sentIn(server.asked[1]), "use spaces")).toBe(1);
  app.send("one more thing");
  await app.sees("↳ one more thing");
  second.open("Second.");
  await app.sees("Third.");
  expect(sentIn(server.asked[2])).toContain("one more thing");
  expect(app.window()).not.toContain("queued");
});

test("a paste keeps its lines and tabs, @ completes new files but not ignored ones, and ! runs a command", async () => {
  const { app, server, cwd } = await talk("Noted.", { files: { ".gitignore": "widget.log\n", "widget.log": "" } });
  app.send("!echo own-$((40+2))");
  await app.sees("│ own-42");
  writeFileSync(join(cwd, "widget maker.py"), "size = 99\n");
  app.type("explain @wdgt");
  await app.sees("→ widget maker.py");
  expect(app.text()).not.toContain("widget.log");
  app.type(KEYS.tab);
  app.send(KEYS.paste("all:\r\n\tcc main.c"));
  await app.sees("Noted.");
  for (const part of ["own-42", "size = 99", "all:\n\tcc main.c"]) expect(sentIn(server.asked[0])).toContain(part);
});

test("the commands report, change the model and the server, and move between conversations", async () => {
  const other = await scriptedServer("From the other server.", { models: ["far"] });
  const { app, server, cwd } = await talk(["First answer.", "Second answer."], {
    files: { "sub/keep": "" },
    server: { models: ["mock", "bigger"] },
    env: { VISUAL: "touch opened; test -f" },
  });
  app.send("remember walnut");
  await app.sees("Done in");
  for (const [typed, shown] of [
    ["/help", /\/provider[\s\S]*Shift\+Tab/],
    ["/context", /tokens +to read[\s\S]*total +[\d,]+ +[\d.]+ s/],
    ["/status", `ollama at ${server.url}`],
    ["/mode ask", /ask · mock/],
    ["/mode autp", 'Did you mean "auto"?'],
    ["/stauts", "Did you mean /status?"],
    ["/open sub/keep", "Opened"],
    ["/model", "Which model?"],
    ["big", "Now using bigger"],
    ["/clear", "A new conversation in"],
    ["hello", /Second answer[\s\S]*Done in/],
    ["/resume", /Which conversation\?[\s\S]*remember walnut/],
    ["", /First answer[\s\S]*First answer[\s\S]*Resumed/],
    [`/provider llamacpp ${other.url}/v1 far`, "Now using far"],
    ["which nut?", /From the other server[\s\S]*Done in/],
    ["/cd nowhere", "nowhere does not exist"],
    ["/cd sub", /A new conversation in \S+sub/],
  ]) {
    app.send(typed);
    await app.sees(shown);
  }
  expect(existsSync(join(cwd, "opened"))).toBe(true);
  expect(server.asked[1].model).toBe("bigger");
  expect(sentIn(server.asked[1])).not.toContain("walnut");
  expect(sentIn(other.asked[0])).toContain("walnut");
  expect(app.window()).toContain("ask · far");
  app.send("/exit");
  expect(await app.exited).toBe(0);
});

test("after kill -9 the conversation resumes whole, and history shows, exports and deletes it", async () => {
  const replies = [call("read", { path: "a.txt" }), { hang: true }, "Back again."];
  const { app, again, server, home, cwd } = await talk(replies, { files: { "a.txt": "``` fence\n" } });
  app.send("what is in there?");
  await until(() => expect(server.asked).toHaveLength(2));
  app.kill("SIGKILL");
  await app.exited;

  const resumed = again("--continue");
  await resumed.sees(/› what is in there\?[\s\S]*● read a.txt[\s\S]*Resumed/);
  resumed.type(KEYS.up);
  await until(() => expect(count(resumed.text(), "› what is in there?")).toBe(2));
  resumed.send(" Go on.");
  await resumed.sees("Done in");
  const before = server.asked[1].messages;
  expect(server.asked[2].messages.slice(0, before.length)).toEqual(before);
  resumed.type(KEYS.ctrl("d"));
  await resumed.exited;

  const history = (...args) => satyrn(["history", ...args], { home, cwd });
  const [{ id }] = JSON.parse((await history("--json")).stdout);
  expect(resumed.text()).toContain(`--resume ${id}`);
  await history("export", id.slice(0, -1), "-o", "talk.md");
  expect(readFileSync(join(cwd, "talk.md"), "utf8")).toMatch(
    /## You\n\nwhat is[\s\S]*\n````\n[\s\S]*``` fence[\s\S]*Back again/,
  );
  expect((await history("export", "-o", "a.txt")).stderr).toContain("a.txt exists");
  expect((await history("delete", id)).exitCode).toBe(0);
  expect((await history("show", id)).exitCode).not.toBe(0);
});
