import { mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { satyrn, scratch } from "../support/cli.ts";

test("install makes a command that needs no Node on PATH, and uninstall removes only that", async () => {
  const [home, person] = [scratch(), join(scratch(), "Zoë's home")];
  const [bin, env] = [join(person, ".local", "bin"), { HOME: person }];
  mkdirSync(join(bin, "other"), { recursive: true });
  expect((await satyrn(["install"], { home, env })).stderr).toContain("is not on your PATH");
  expect((await satyrn(["install"], { home, env })).exitCode).toBe(0);
  expect((await execa(join(bin, "satyrn"), ["--version"], { env: { PATH: "" } })).stdout).toMatch(/^\d+\.\d+/);
  await satyrn(["uninstall"], { home, env });
  expect(readdirSync(bin)).toEqual(["other"]);
});

test("another program of that name is neither replaced nor removed", async () => {
  const env = { HOME: scratch({ ".local/bin/satyrn": "mine" }) };
  expect((await satyrn(["install"], { env })).exitCode).toBe(1);
  await satyrn(["uninstall"], { env });
  expect(readFileSync(join(env.HOME, ".local/bin/satyrn"), "utf8")).toBe("mine");
});
