import { appendFileSync, cpSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { satyrn, scratch } from "../support/cli.ts";
import { mockServer } from "../support/mock-server.ts";
import { ask, call, onlyAppends } from "./support.ts";

test("after kill -9 and a torn last line, the same bytes are sent again", async () => {
  const [home, cwd] = [scratch(), scratch({ "a.txt": "one\n" })];
  const kill = () => child.kill("SIGKILL") && { hang: true };
  const mock = await mockServer([{ thinking: "Look first.", ...call("read", { path: "a.txt" }) }, kill]);
  const child = satyrn(["code", "--base-url", mock.url, "-m", "mock", "-p", "first"], { home, cwd });
  await child;
  await mock.close();
  const [log] = readdirSync(join(home, "conversations"));
  appendFileSync(join(home, "conversations", log), '{"type":"message","mess');

  const second = await ask("second", "Two.", { home, cwd, args: ["--continue"] });
  const third = await ask("third", "Three.", { home, cwd, args: ["--resume", log.slice(0, 6)] });
  expect(onlyAppends([...mock.requests, ...second.requests, ...third.requests])).toBe(true);
  expect(third.requests[0].messages.map(({ role }) => role).join()).toBe(
    "system,user,assistant,tool,assistant,user,assistant,user",
  );
  expect(readdirSync(join(home, "conversations"))).toEqual([log]);
});

test("a stored conversation of format 1 resumes", async () => {
  const home = scratch();
  cpSync("test/fixtures/formats/conversation-1.jsonl", join(home, "conversations", "sample.jsonl"));
  const run = await ask("again", "Done.", { home, args: [".", "--resume", "sample"] });
  expect(run.requests[0].messages.slice(1).map(({ content }) => content)).toEqual([
    "write a.txt",
    "",
    "Created a.txt.",
    "Written.",
    "again",
  ]);
});

test("there is a clear error when there is nothing to continue", async () => {
  const run = await ask("go", "Done.", { args: ["--continue"] });
  expect([run.exitCode, run.result.reason]).toEqual([1, "error"]);
  expect(run.stderr).toContain("no conversation to continue");
});
