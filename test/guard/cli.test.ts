import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { satyrn, scratch } from "../support/cli.ts";

test("a project's settings count from `trust` until `trust remove`", async () => {
  const place = { home: scratch(), cwd: scratch({ ".satyrn/settings.toml": 'mode = "full"' }) };
  const mode = async (...flags) =>
    JSON.parse((await satyrn(["config", "explain", "ls", "--json", ...flags], place)).stdout).mode;
  expect((await satyrn(["config", "show"], place)).stderr).toContain("satyrn trust");
  expect([await mode("--trust"), await mode()]).toEqual(["full", "auto"]);
  await satyrn(["trust"], place);
  expect(await mode()).toBe("full");
  const { projects } = JSON.parse((await satyrn(["trust", "list", "--json"], place)).stdout);
  expect(projects).toEqual([{ folder: place.cwd, trusted: true, allow: [] }]);
  await satyrn(["trust", "remove"], place);
  expect(await mode()).toBe("auto");
});

test("`config explain` rules on each part, and runs nothing", async () => {
  const [home, cwd] = [scratch({ "settings.toml": '[permissions]\ndeny = ["bash(git push *)"]' }), scratch()];
  const { stdout } = await satyrn(["config", "explain", "ls \x1b[2J; touch a && git push"], { home, cwd });
  expect(stdout).toMatch(/^deny: the rule bash\(git push \*\) forbids it\n.*\nallow +ls.*\ndeny +git push/s);
  expect(stdout).not.toContain("\x1b");
  expect(existsSync(join(cwd, "a"))).toBe(false);
});

test("`config key` stores a piped key privately, and `config show` masks it beside the prompt", async () => {
  const key = "key-for-this-test";
  const home = scratch({ "settings.toml": `verify = "check ${key}"\nbase_url = "http://me:pw@127.0.0.1:1"` });
  await satyrn(["config", "key", "openai"], { home, input: `${key}\r\n` });
  if (process.platform !== "win32") expect(statSync(join(home, "keys.json")).mode & 0o077).toBe(0);
  const { settings, prompt } = JSON.parse((await satyrn(["config", "show", "--json"], { home })).stdout);
  expect(settings).toMatchObject({ verify: "check [secret]", base_url: "http://[secret]@127.0.0.1:1" });
  expect(prompt.tools.map(({ name }) => name)).toContain("bash");
  expect(prompt.tokens).toBeGreaterThan(0);
  await satyrn(["config", "key", "openai", "--remove"], { home });
  expect(readFileSync(join(home, "keys.json"), "utf8")).not.toContain(key);
  expect(await satyrn(["config", "key", "opnai"])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('"openai"'),
  });
});
