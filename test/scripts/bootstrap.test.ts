import { execFileSync } from "node:child_process";
import { cpSync, existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { describe, expect, test } from "vitest";
import { findProgram } from "../../src/base/process.ts";
import { scratch } from "../support/cli.ts";
import { fileServer, sha256 } from "../support/file-server.ts";
import { PLATFORM, ROOT, tgz } from "../support/release.ts";

const script = (text) => `#!/bin/sh\n${text}\n`;
const executable = (folder, name, text) => writeFileSync(join(folder, name), script(text), { mode: 0o755 });

/** A checkout with the real bootstrap scripts, in which npm, the build and satyrn only say that they were run. */
function checkout() {
  const root = join(scratch(), "Zoë's clone");
  const entry = `
    const args = process.argv.slice(2);
    const answers = { install: { onPath: true }, status: { model: "tiny", version: "1" } };
    if (answers[args[0]]) console.log(JSON.stringify(answers[args[0]]));
    else console.log("ran", JSON.stringify(args));
    if (args[0] === process.env.FAIL) process.exit(1);`;
  const lock = JSON.stringify({
    packages: { "": {}, "node_modules/a": { version: "1" }, "node_modules/b": { optional: true } },
  });
  cpSync(join(ROOT, "scripts"), join(root, "scripts"), { recursive: true });
  cpSync(scratch({ "dist/satyrn.js": entry, "scripts/build.mjs": "", "package-lock.json": lock }), root, {
    recursive: true,
  });
  const bin = scratch();
  executable(
    bin,
    "npm",
    'echo "$1" >>npm.log; mkdir -p node_modules; cp package-lock.json node_modules/.package-lock.json',
  );
  const run = (shell, args, env) =>
    execa(shell[0], [...shell.slice(1, -1), join(root, "scripts", shell.at(-1)), ...args], {
      env: { PATH: `${bin}:${process.env.PATH}`, SATYRN_HOME: undefined, ...env },
      stdin: "ignore",
      reject: false,
    });
  return { root, bin, run };
}

const SH = ["sh", "bootstrap.sh"];
const POWERSHELL = ["pwsh", "-NoProfile", "-File", "bootstrap.ps1"];

test("it passes its arguments to setup, needs no compiler, and repeats nothing slow", async () => {
  const { root, run } = checkout();
  const first = await run(SH, ["--yes", "--model", "a b"]);
  expect(first.stdout).toMatch(/ran \["setup","--yes","--model","a b"\]\nran \["check"\][\s\S]*satyrn code$/);
  expect([first.exitCode, first.stderr]).toEqual([0, expect.stringContaining("better-sqlite3 was not built")]);
  expect((await run(SH, ["--yes"])).stdout).not.toContain('ran ["check"]');
  expect(readFileSync(join(root, "npm.log"), "utf8")).toBe("ci\nrebuild\n");
});

test("a failed step fails the bootstrap, and is tried again", async () => {
  const { run } = checkout();
  for (const step of ["setup", "check"]) {
    expect(await run(SH, [], { FAIL: step })).toMatchObject({
      exitCode: 1,
      stdout: expect.not.stringContaining("Ready"),
    });
  }
  expect((await run(SH, [])).stdout).toContain('ran ["check"]');
});

function zip(folder) {
  return execFileSync("zip", ["-qr", "-", "."], { cwd: folder });
}

const SAYS_SO = script('echo "pinned node"');

describe.each([
  [SH, "curl", PLATFORM, "node.tar.gz", () => tgz({ "node/bin/node": SAYS_SO })],
  [POWERSHELL, "zip", "win32-x64", "node.zip", () => zip(scratch({ "node/node.exe": SAYS_SO }))],
])("with too old a Node, %s", (shell, needed, platform, name, pack) => {
  async function oldMachine(served) {
    const made = checkout();
    const archive = pack();
    const mirror = await fileServer({ [`/v24.0.0/${name}`]: served ?? archive });
    const pin = `${platform} = { name = "${name}", sha256 = "${sha256(archive)}" }`;
    writeFileSync(
      join(made.root, "pins.toml"),
      `[node]\nversion = "24.0.0"\nurl = "${mirror.url}"\n[node.files]\n${pin}\n`,
    );
    executable(made.bin, "node", "echo v18.20.0; exit 1");
    return { ...made, mirror, archive, folder: join(made.root, ".runtime", "node") };
  }
  const missing = !findProgram(shell[0]) || !findProgram(needed);

  test.skipIf(missing)("installs the pinned one, once", async () => {
    const { run, mirror, folder } = await oldMachine();
    const results = [await run(shell, []), await run(shell, [])];
    expect([readdirSync(folder), mirror.requests.length]).toEqual([["24.0.0"], 1]);
    // Off Windows, PowerShell does not take node.exe for node.
    if (shell === SH) expect(results.map(({ stdout }) => stdout)).toEqual(["pinned node", "pinned node"]);
    else expect(existsSync(join(folder, "24.0.0", "node.exe"))).toBe(true);
  });

  test.skipIf(missing)("refuses one with the wrong checksum", async () => {
    const { run, archive, folder } = await oldMachine("a login page");
    const { exitCode, stderr } = await run(shell, []);
    expect(stderr).toMatch(new RegExp(`${sha256(archive)}[\\s\\S]*${sha256("a login page")}`));
    expect([exitCode, readdirSync(folder)]).toEqual([1, []]);
  });
});
