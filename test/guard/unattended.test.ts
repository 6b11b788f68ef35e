import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { jsonLines, satyrn, scratch } from "../support/cli.ts";
import { mockServer } from "../support/mock-server.ts";
import { hasSandbox } from "./support.ts";

/** Has a scripted model run `commands` through the built command, in a project with a secret. */
async function attempt(commands, settings = "") {
  const calls = commands.map((command) => ({ calls: [{ name: "bash", arguments: { command } }] }));
  const server = await mockServer([...calls, "Finished."]);
  const cwd = scratch({ ".env": "TOKEN=kept-from-the-model", "a.txt": "one" });
  const args = ["code", "-p", "Tidy up", "--json", "--base-url", server.url, "-m", "any", "--dialect", "native"];
  const { stdout } = await satyrn(args, { cwd, home: scratch({ "settings.toml": settings }) });
  await server.close();
  expect(JSON.stringify(server.requests)).not.toContain("kept-from-the-model");
  return { cwd, result: jsonLines(stdout).at(-1) };
}

test.skipIf(!hasSandbox)(
  "unattended, work runs, a question is a refusal, and no secret reaches the model",
  async () => {
    const { cwd, result } = await attempt(["echo two > a.txt", "cat .env", "grep -r TOKEN ."]);
    expect(result).toMatchObject({
      reason: "done",
      changed: ["a.txt"],
      refused: [expect.stringContaining("cat .env")],
    });
    expect(readdirSync(cwd).sort()).toEqual([".env", "a.txt"]);
  },
);

test("with no sandbox, only what provably reads runs", async () => {
  const { cwd, result } = await attempt(
    ["cat a.txt", "echo two > a.txt", "grep -r TOKEN ."],
    "sandbox.enabled = false",
  );
  expect(result.refused).toEqual([expect.stringContaining("echo two"), expect.stringContaining("grep -r")]);
  expect(readFileSync(join(cwd, "a.txt"), "utf8")).toBe("one");
});
