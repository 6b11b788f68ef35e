import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { satyrn, scratch } from "../support/cli.ts";
import { packageCopy } from "../support/release.ts";

const folderIn = (home) => join(home, "cache", "compiled");

test("compiled code is kept, used again, and replaced when it is damaged", async () => {
  const home = scratch();
  const rate = async () => (await satyrn(["models", "--ram", "16", "--json"], { home })).stdout;
  const first = await rate();
  expect(JSON.parse(first).recommended).toBeTruthy();
  const path = join(folderIn(home), readdirSync(folderIn(home))[0]);
  const { ino } = statSync(path);
  expect([await rate(), statSync(path).ino]).toEqual([first, ino]);

  for (const damaged of [readFileSync(path).fill(7, 1000, 90_000), Buffer.alloc(0)]) {
    writeFileSync(path, damaged);
    expect(await rate()).toBe(first);
    expect(readFileSync(path).equals(damaged)).toBe(false);
  }
});

test("another build of the same length does not run the old one's code", async () => {
  const [root, home] = [packageCopy(), scratch()];
  const help = async () =>
    (await execa(process.execPath, [join(root, "dist/satyrn.js"), "--help"], { env: { SATYRN_HOME: home } })).stdout;
  expect(await help()).toContain("stop the server");
  const program = join(root, "dist/program.js");
  const changed = readFileSync(program, "utf8").replaceAll("stop the server", "halt the server");
  writeFileSync(program, `// ~${changed.slice(4)}`);
  expect(await help()).toContain("halt the server");
});

test("a cache neither creates .runtime nor has to be writable", async () => {
  const absent = join(scratch(), "absent");
  expect((await satyrn(["--help"], { home: absent })).exitCode).toBe(0);
  expect(existsSync(absent)).toBe(false);
  const { exitCode, stderr } = await satyrn(["--help"], { home: scratch({ cache: "a file" }) });
  expect([exitCode, stderr]).toEqual([0, ""]);
});
