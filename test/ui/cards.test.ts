import { existsSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { afterEach, describe, expect, test, vi } from "vitest";
import { literal } from "../../src/ui/literal.ts";
import { Card } from "../../src/ui/terminal/input/card.ts";
import { approvalQuestion } from "../../src/ui/terminal/input/questions.ts";
import { call, KEYS, sentIn, talk, until } from "../support/terminal.ts";

function shownCard(command, draft = "") {
  vi.useFakeTimers();
  const state = { draft, answers: [], said: [] };
  const request = {
    tool: "bash",
    summary: "short",
    reason: "It asks.",
    arguments: { command },
    remember: ["bash(ls)"],
  };
  const around = {
    hasDraft: () => state.draft !== "",
    type: (data) => (state.draft += data),
    say: (block) => state.said.push(...block(60, false)),
    redraw() {},
    cancel() {},
  };
  const card = new Card(approvalQuestion(request), around, (answer) => state.answers.push(answer.key));
  const lines = card.render({ width: 60, height: 20 });
  const press = (key, thenMs) => {
    card.handleInput(key);
    vi.advanceTimersByTime(thenMs);
  };
  return { state, lines, press };
}

describe("an approval card", () => {
  afterEach(() => vi.useRealTimers());

  test("is not answered by typing, whenever that starts, and loses none of it", () => {
    const words = fc.stringMatching(/^[yand]{2}[yand \r]{0,12}$/);
    fc.assert(
      fc.property(fc.nat(2000), words, fc.nat(350), (wait, typed, gap) => {
        const { state, press } = shownCard("ls");
        vi.advanceTimersByTime(wait);
        for (const key of typed) press(key, gap);
        vi.advanceTimersByTime(5000);
        expect(state).toMatchObject({ answers: [], draft: typed });
      }),
      { seed: 1 },
    );
  });

  test("ignores an early letter, a lone Enter and a paste, and takes arrows beside a draft", () => {
    const early = shownCard("ls");
    for (const key of ["y", "\r", "y"]) early.press(key, 2000);
    expect(early.state.answers).toEqual([]);
    for (const key of [KEYS.down, KEYS.down, "\r"]) early.press(key, 10);
    expect(early.state.answers).toEqual(["a"]);

    const late = shownCard("ls");
    vi.advanceTimersByTime(2000);
    for (const key of ["\r", KEYS.paste("y")]) late.press(key, 2000);
    expect(late.state.answers).toEqual([]);
  });

  test("shows what would hide a part of the command", () => {
    const { lines } = shownCard(`ls\x1b]0;; rm a\x07\rcat\u00a0b\u202e${" ".repeat(500)}; rm c${"\n".repeat(90)}rm d`);
    const text = lines.join("\n");
    for (const part of ["‹ESC›]0;; rm a", "‹CR›", "‹U+00A0›", "‹U+202E›", "; rm c", "‹89 blank lines›", "» rm d"]) {
      expect(text).toContain(part);
    }
  });

  test("writes out a command that is too tall for it", () => {
    const { lines, state } = shownCard(`${"true\n".repeat(60)}rm last`);
    expect(lines.length).toBeLessThanOrEqual(20);
    expect(state.said.at(-1)).toContain("rm last");
  });

  test("never holds a control, format or look-alike blank character", () => {
    fc.assert(
      fc.property(fc.string({ unit: "binary" }), (text) => {
        expect(literal(text).replace(/[ \n]/g, "")).not.toMatch(/[\p{C}\s]/u);
      }),
      { seed: 1 },
    );
  });
});

test("a person allows once, refuses with a reason, and cancels with Escape", async () => {
  const write = (path) => call("write", { path, content: "hello\n" });
  const { app, server, cwd } = await talk([write("one.txt"), write("two.txt"), write("three.txt")], {
    args: ["--mode", "ask"],
    columns: 60,
  });
  app.send("create the files");
  await app.sees(/Allow write\?\n│ » one.txt\n│ 1 \+ hello/);
  await app.answer("y");
  await app.sees("» two.txt");
  await app.answer("n");
  await app.sees("Why not");
  app.send("call it three");
  await app.sees("» three.txt");
  expect(sentIn(server.asked[2])).toContain("call it three");
  app.type(KEYS.escape);
  await app.sees("Interrupted after");
  expect(["one.txt", "two.txt", "three.txt"].filter((name) => existsSync(join(cwd, name)))).toEqual(["one.txt"]);
});

test("a plan is sent back, approved with a note, and followed as a checklist", async () => {
  const { app, server } = await talk(["1. Paint it red", "1. Paint it blue\n2. Let it dry", { hang: true }]);
  app.type(KEYS.shiftTab);
  await app.sees("plan · mock");
  app.send("paint the shed");
  await app.answer("n\rblue, please\r");
  await app.sees("Let it dry");
  await app.answer("a\rtwo coats\r");
  await app.sees(/Plan: 0 of 2 done\n +▸ Paint it blue\n +○ Let it dry/);
  await until(() => expect(server.asked).toHaveLength(3));
  expect(sentIn(server.asked[2])).toMatch(/blue, please[\s\S]*two coats/);
  expect(app.window()).toContain("auto · mock");
});

test.each([
  ["y", "ask · mock"],
  ["n", "auto · mock"],
])("the trust question is asked once, when the answer is %s", async (key, footer) => {
  const { app, again } = await talk("Hello.", { files: { ".satyrn/settings.toml": 'mode = "ask"\n' } });
  await app.sees(/Trust this project\?[\s\S]*settings.toml/);
  await app.answer(key);
  await app.sees(footer);
  const second = again();
  await second.sees(footer);
  expect(second.raw()).not.toContain("Trust this project?");
});
