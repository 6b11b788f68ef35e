// The packed tarball, installed outside the checkout on a machine that has no compiler.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { beforeAll, expect, test } from "vitest";
import { jsonLines, scratch } from "../support/cli.ts";
import { mockServer } from "../support/mock-server.ts";
import { ROOT } from "../support/release.ts";

const npm = (args, cwd) =>
  execa("npm", [...args, "--no-audit", "--no-fund"], { cwd, env: { CC: "false", CXX: "false" } });
const calling = (name, given) => ({ calls: [{ name, arguments: given }] });

let tarball;
beforeAll(async () => {
  const folder = scratch();
  await npm(["pack", "--pack-destination", folder], ROOT);
  tarball = join(folder, readdirSync(folder)[0]);
});

/** Runs an installed command for a person who has never used satyrn. */
function newcomer(command) {
  const HOME = scratch();
  const env = { HOME, XDG_DATA_HOME: undefined, SATYRN_HOME: undefined };
  return { HOME, run: (args, cwd = HOME) => execa(command, args, { cwd, env, stdin: "ignore", reject: false }) };
}

/** The search and the syntax check need the packages that lie beside the bundle. */
async function expectToWork({ run }) {
  const server = await mockServer([
    calling("search", { pattern: "limit" }),
    calling("edit", { path: "a.go", old: "limit = 1", new: "limit = (2" }),
    calling("edit", { path: "a.go", old: "(2", new: "2" }),
    "Raised it.",
  ]);
  const cwd = scratch({ "a.go": "package a\n\nvar limit = 1\n" });
  const args = ["code", "--base-url", server.url, "-m", "mock", "-p", "Raise it.", "--json"];
  const { stdout, stderr, exitCode } = await run(args, cwd).finally(server.close);
  expect(exitCode, stderr).toBe(0);
  const [found, broken] = jsonLines(stdout).filter(({ type }) => type === "tool_result");
  expect(found.content).toContain("3: var limit = 1");
  expect(broken.content).toMatch(/syntax/i);
  expect(readFileSync(join(cwd, "a.go"), "utf8")).toBe("package a\n\nvar limit = 2\n");
}

test("a global install works, and an upgrade keeps what it stored", async () => {
  const prefix = scratch();
  const install = () => npm(["install", "--global", "--prefix", prefix, tarball], prefix);
  await install();
  const person = newcomer(join(prefix, "bin", "satyrn"));
  await expectToWork(person);
  expect(JSON.parse((await person.run(["models", "--ram", "16", "--json"])).stdout).recommended).toBeTruthy();

  const installed = join(prefix, "lib", "node_modules", "satyrn");
  expect(existsSync(join(installed, ".runtime"))).toBe(false);
  const notices = readFileSync(join(installed, "dist", "THIRD-PARTY-NOTICES.txt"), "utf8");
  expect(notices).toMatch(/^commander \S+ \(MIT\)$/m);
  expect(notices.split(/^={79}$/m).filter((notice) => notice.length < 400)).toEqual([]);

  await install();
  expect((await person.run(["history", "--all"])).stdout).toContain("Raise it.");
});

test("a local install works", async () => {
  const project = scratch({ "package.json": "{}" });
  await npm(["install", tarball], project);
  await expectToWork(newcomer(join(project, "node_modules", ".bin", "satyrn")));
});
