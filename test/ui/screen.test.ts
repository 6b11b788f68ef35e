import { stripVTControlCharacters } from "node:util";
import { visibleWidth } from "@earendil-works/pi-tui";
import { createTwoFilesPatch } from "diff";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Activity } from "../../src/ui/terminal/view/activity.ts";
import { diffRows, drawDiff } from "../../src/ui/terminal/view/diff.ts";
import { markdown, paragraphs } from "../../src/ui/terminal/view/markdown.ts";
import { ENTRY, satyrn, scratch } from "../support/cli.ts";
import { call, count, inTerminal, KEYS, scriptedServer, talk, until } from "../support/terminal.ts";

const NUMBERS = Array.from({ length: 40 }, (_, at) => `n${at}.`);
const LONG = NUMBERS.map((name) => `${name} 日本語の文章 with words enough to be wrapped in a narrow window, ${name}!`);

test("a long reply at 60 columns enters the scrollback once, whole, and with no repaint", async () => {
  const { app } = await talk({ content: LONG.join("\n\n"), pieceMs: 2 }, { columns: 60, rows: 20 });
  app.send("幅の広い文字 ".repeat(8));
  await app.sees("Done in");
  for (const name of NUMBERS)
    expect([count(app.text(), `${name} 日本語`), count(app.text(), `${name}!`)]).toEqual([1, 1]);
  expect(count(app.text(), "幅の広い文字")).toBe(8);
  for (const repaint of ["\x1b[2J", "\x1b[3J", "\x1b[H"]) expect(app.raw()).not.toContain(repaint);
});

test("resizing keeps the scrollback, the draft and one editor", async () => {
  const { app } = await talk(LONG.join("\n\n"));
  app.send("go");
  await app.sees("Done in");
  app.type("my draft");
  for (const [columns, rows] of [
    [60, 30],
    [120, 40],
    [40, 12],
    [90, 30],
  ]) {
    app.resize(columns, rows);
    await until(() => {
      expect(app.window().match(/^─+$/gm)).toEqual(Array(2).fill("─".repeat(columns - 1)));
      expect(count(app.window(), "› my draft")).toBe(1);
    });
  }
  for (const name of NUMBERS) expect(app.text()).toContain(`${name} 日本語`);
});

test("escape sequences from the model and from commands do not reach the terminal, and NO_COLOR holds", async () => {
  const sequences = "\x1b]0;title\x07\x1b[2J\x1b]52;c;aGk=\x07\x9b31m&#27;[2J [link](http://x/\x1b[2J)";
  const { app } = await talk(
    [{ thinking: sequences, ...call("bash", { command: "cat odd.txt" }) }, `Look: ${sequences}`],
    { files: { "odd.txt": sequences }, args: ["--mode", "full"], env: { NO_COLOR: "1" } },
  );
  app.type(KEYS.ctrl("o"));
  app.send(`show ${KEYS.paste(sequences)}`);
  await app.sees("Done in");
  for (const part of ["\x1b]", "\x1b[2J", "\x9b", "\x07", "\x1b[3"]) {
    expect(app.raw().replace(/.\[\d+[AG]/g, "")).not.toContain(part);
  }
});

test.skipIf(process.platform === "win32").each([
  ["Ctrl+C twice", (app) => app.type("\x03\x03"), 0],
  ["SIGTERM", (app) => process.kill(Number(/pid (\d+)/.exec(app.text())[1]), "SIGTERM"), 143],
])("the terminal is restored after %s in the middle of a reply", async (_, end, code) => {
  const server = await scriptedServer({ content: "Working on it", hang: true });
  const script = `stty -g; sh -c 'echo "pid $$"; exec "$@"' sh "$@"; echo "exit $?"; stty -g`;
  const command = [process.execPath, ENTRY, "code", "--base-url", server.url, "-m", "mock"];
  const app = inTerminal("sh", ["-c", script, "sh", ...command], {
    cwd: scratch(),
    env: { SATYRN_HOME: scratch() },
    columns: 200,
  });
  await app.sees("›");
  app.send("go");
  await app.sees("Working on");
  end(app);
  await app.exited;
  const lines = app.text().split("\n");
  expect(lines.slice(-2)).toEqual([`exit ${code}`, lines[0]]);
  expect(app.terminal.modes).toMatchObject({ bracketedPasteMode: false, wraparoundMode: true });
  expect(app.raw().lastIndexOf("\x1b[?25h")).toBeGreaterThan(app.raw().lastIndexOf("\x1b[?25l"));
});

test("a conversation that cannot open says why, and so does one without a terminal", async () => {
  const { again } = await talk("");
  const app = again("--resume", "nonesuch");
  expect(await app.exited).not.toBe(0);
  expect(app.text()).toMatch(/error: .*nonesuch/);
  expect(app.terminal.modes.bracketedPasteMode).toBe(false);
  expect(await satyrn(["code"])).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("-p") });
});

test("the status line counts down the reading, and admits when the estimate has passed", () => {
  let now = 0;
  const activity = new Activity(
    () => {},
    () => now,
  );
  const at = (seconds) => {
    now = seconds * 1000;
    return stripVTControlCharacters(activity.render(59));
  };
  activity.setJob("Preparing");
  activity.observe({ type: "phase", phase: "reading", tokens: 1200, seconds: 60 });
  expect(at(15)).toMatch(/Reading 1,200 tokens · 15 s · ━━━┄+ ~45 s left/);
  expect(at(100)).toContain("1 min 40 s · expected 1 min 0 s");
  activity.setJob(undefined);
  expect(at(101)).toBe("");
});

test("a diff's rows carry the right lines and numbers, whatever the lines look like", () => {
  const lines = fc.array(fc.constantFrom("a", "", "-- a/x", "++ b/x", "@@ -1 +1 @@", "\\ b", "語".repeat(40)), {
    maxLength: 25,
  });
  fc.assert(
    fc.property(lines, lines, (before, after) => {
      const [old, changed] = [before, after].map((each) => each.map((line) => `${line}\n`).join(""));
      const rows = diffRows(createTwoFilesPatch("a/f", "b/f", old, changed));
      const numbered = rows.filter((row) => row.line !== undefined);
      for (const { kind, line, text } of numbered) expect(text).toBe((kind === "-" ? before : after)[line - 1]);
      const added = (kind) => numbered.filter((row) => row.kind === kind).length;
      expect(added("+") - added("-")).toBe(after.length - before.length);
      for (const line of drawDiff(rows, 30)) expect(visibleWidth(line)).toBeLessThanOrEqual(30);
    }),
    { seed: 1 },
  );
});

test("Markdown drawn a paragraph at a time looks as it does whole", () => {
  const piece = fc.constantFrom(
    "Some words.",
    "# Title",
    "```js\na\n\nb\n```",
    "````\n```\n\nx\n````",
    "> quoted",
    "1. one\n\n   more\n2. two",
  );
  const shown = (lines) => lines.filter(Boolean).map((line) => line.replace(/\d\./, "n."));
  fc.assert(
    fc.property(fc.array(piece), (pieces) => {
      const text = pieces.join("\n\n");
      expect(paragraphs(text)).toEqual(pieces);
      expect(shown(paragraphs(text).flatMap((each) => markdown(each, 40)))).toEqual(shown(markdown(text, 40)));
    }),
    { seed: 1 },
  );
});
