import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { satyrn } from "../support/cli.ts";
import { isAlive } from "../support/processes.ts";
import { call, sentIn } from "../support/terminal.ts";
import { homeWith, request } from "./support.ts";

const write = (path, content = "text\n") => call("write", { path, content });

test("a hook gets the call as JSON without satyrn's keys, and blocks every way of changing a file", async () => {
  const command = 'cat > seen.json; env > seen.env; case "$SATYRN_FILE" in *.lock) echo "hands off" >&2; exit 2; esac';
  const odd = "a $(touch pwned).txt";
  const { results, read, cwd } = await request(
    [call("edit", { path: "x.lock", old: "1", new: "2" }), write(odd), call("read", { path: "x.lock" })],
    {
      settings: { hooks: { before_tool: [{ tools: ["Write"], command }] } },
      files: { "x.lock": "1\n" },
      env: { MY_API_KEY: "Abcdefgh1234" },
    },
  );
  expect([results[0], read("x.lock"), read(odd)]).toEqual(["Refused: A hook objects: hands off", "1\n", "text\n"]);
  expect(JSON.parse(read("seen.json"))).toMatchObject({
    event: "before_tool",
    cwd,
    tool_name: "write",
    tool_input: { path: odd },
  });
  expect([read("seen.env").includes("MY_API_KEY"), existsSync(join(cwd, "pwned"))]).toEqual([false, false]);
});

test("a guarding hook that hangs or is missing blocks, and leaves nothing running", async () => {
  const before_tool = [
    { tools: ["write"], command: "sleep 600 & echo $! > pid; wait", timeout: 1 },
    { tools: ["read"], command: "./no-such-hook" },
    { tools: ["search"], command: `echo '{"decision": "block", "reason": "not today"}'` },
  ];
  const { results, read, cwd } = await request([write("a.txt"), call("read", { path: "pid" }), call("search", {})], {
    settings: { hooks: { before_tool } },
  });
  expect(results.join("\n")).toMatch(/^Refused.*more than 1 s\nRefused.*could not run.*\nRefused.*not today$/);
  expect([existsSync(join(cwd, "a.txt")), isAlive(Number(read("pid")))]).toEqual([false, false]);
});

test("hooks after a tool and at a turn's end send the model back to work, in the text dialect too", async () => {
  const hooks = {
    after_tool: [{ tools: ["write"], command: '! grep -n TODO "$SATYRN_FILE"' }, { command: "./no-such-hook" }],
    turn_end: [{ command: "test -f NEWS.md || { echo write NEWS.md; exit 1; }" }],
  };
  const block = (path, text) => `${path}\n\`\`\`\n${text}\n\`\`\``;
  const { results, asked, stderr } = await request(
    [block("a.txt", "TODO"), block("b.txt", "fine"), block("NEWS.md", "news")],
    {
      settings: { hooks },
      args: ["--dialect", "text"],
      prompt: "Create the files.",
    },
  );
  expect(results).toEqual(["Created a.txt.\nA hook objects: 1:TODO", "Created b.txt.", "Created NEWS.md."]);
  expect([asked.length, sentIn(asked[2]).includes("A hook objects: write NEWS.md")]).toEqual([3, true]);
  expect(stderr).toContain("no-such-hook");
});

test("a hook that always objects ends the request", async () => {
  const { events } = await request([], { settings: { hooks: { turn_end: [{ command: "false" }] } }, exitCode: 1 });
  expect(events.at(-1).reason).toBe("limit");
});

test("a project's hooks need trust, and change nothing in the modes that only look", async () => {
  const files = {
    ".satyrn/settings.toml": '[[hooks.after_tool]]\ncommand = "touch ran"\n[[hooks.turn_end]]\ncommand = "touch ran"\n',
  };
  const hasRun = async (...args) => existsSync(join((await request([call("search", {})], { files, args })).cwd, "ran"));
  const modes = [[], ["--trust", "--mode", "read-only"], ["--trust", "--mode", "plan"], ["--trust"]];
  expect(await Promise.all(modes.map((args) => hasRun(...args)))).toEqual([false, false, false, true]);
});

test("a mistyped event is refused, rather than guarding nothing", async () => {
  const { stderr } = await satyrn(["config", "show"], {
    home: homeWith({ hooks: { before_tools: [{ command: "true" }] } }),
  });
  expect(stderr).toContain('Did you mean "before_tool"?');
});
