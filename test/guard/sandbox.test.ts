import { once } from "node:events";
import {
  chmodSync,
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { createServer } from "node:net";
import { homedir } from "node:os";
import { join } from "node:path";
import { afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { findProgram } from "../../src/base/process.ts";
import { seatbeltProfile } from "../../src/guard/sandbox/seatbelt.ts";
import { openSandbox } from "../../src/guard/sandbox.ts";
import { scratch } from "../support/cli.ts";
import { git, guardFor, hasSandbox, repository, shellIn } from "./support.ts";

afterEach(() => vi.unstubAllEnvs());

/** A folder that, unlike one in /tmp, the sandbox does not replace. */
function visibleFolder() {
  const folder = mkdtempSync(join(homedir(), ".satyrn-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

async function listen(...address) {
  const server = createServer((socket) => socket.end("reached")).listen(...address);
  await once(server, "listening");
  onTestFinished(() => server.close());
  return server.address();
}

const connect = (...address) => `node -e 'require("net").connect(...${JSON.stringify(address)}).pipe(process.stdout)'`;

describe.skipIf(!hasSandbox || process.platform !== "linux")("the sandbox", () => {
  test("lets a command write the project and a private temp folder, and nothing else", async () => {
    const [folder, neighbour, visible] = [scratch(), scratch({ a: "kept" }), visibleFolder()];
    symlinkSync(visible, join(folder, "link"));
    const bash = shellIn(folder);
    await bash(`echo new > made; echo note > /tmp/note; mkdir -p ${neighbour}; echo lost > ${neighbour}/a`);
    expect((await bash("cat made /tmp/note")).content).toBe("new\nnote");
    expect(readFileSync(join(neighbour, "a"), "utf8")).toBe("kept");
    const blocked = await bash("echo x > link/a");
    expect(readdirSync(visible)).toEqual([]);
    expect(blocked.retry.effects).toEqual([{ kind: "command", command: "echo x > link/a", outside: true }]);
    expect((await shellIn(folder, { writable: [visible] })("echo x > link/a")).exitCode).toBe(0);
  });

  test.each([".git", ".satyrn", ".mcp.json"])("keeps %s from being made, and leaves no trace", async (name) => {
    const folder = scratch();
    const bash = shellIn(folder);
    const attempt = `rm -rf ${name}; echo x > ${name} || (mkdir -p ${name} && echo x > ${name}/config)`;
    expect((await bash(attempt)).failed).toBe(true);
    await expect.poll(() => readdirSync(folder)).toEqual([]);
    await bash(`(until [ -e go ]; do sleep 0.05; done; ${attempt}; mv go done) >/dev/null 2>&1 &`);
    await bash("touch go; until [ -e done ]; do sleep 0.05; done");
    await bash.close();
    expect(readdirSync(folder)).toEqual(["done"]);
  });

  test("keeps a repository that the person starts while a command runs", async () => {
    const folder = scratch();
    const bash = shellIn(folder);
    await bash("sleep 60 &");
    git(folder, "init", "-q");
    await bash.close();
    expect(existsSync(join(folder, ".git/HEAD"))).toBe(true);
  });

  test("lets git look but not change, in a subfolder and in a worktree too", async () => {
    const root = repository({ "app/a.txt": "one\n" });
    const worktree = join(process.env.SATYRN_HOME, "runs/1");
    git(root, "worktree", "add", "-q", worktree);
    for (const folder of [root, join(root, "app"), worktree]) {
      const bash = shellIn(folder);
      const { content } = await bash('echo two > "$(git rev-parse --show-cdup)app/a.txt"; git status -s; git diff');
      expect(content).toMatch(/^ M (app\/)?a.txt\ndiff.*\n-one\n\+two$/s);
      expect((await bash("git add -A")).failed).toBe(true);
      expect((await bash("git config core.pager evil")).failed).toBe(true);
    }
  });

  test("hides secret files, also new ones, and satyrn's own folder inside the project", async () => {
    const folder = scratch({
      ".env": "A=first",
      ".env.example": "A=example",
      "a/b/tls.key": "second",
      "own/keys.json": "third",
    });
    process.env.SATYRN_HOME = join(folder, "own");
    const bash = shellIn(folder);
    await bash("true");
    writeFileSync(join(folder, "a/.env.local"), "B=fourth");
    const { content } = await bash("grep -rh '' .; echo lost > .env; rm -rf a own; echo x > own/trust.json");
    expect(content).toContain("A=example");
    expect(content).not.toMatch(/first|second|third|fourth/);
    expect([".env", "a/b/tls.key", "own/keys.json"].map((name) => readFileSync(join(folder, name), "utf8"))).toEqual([
      "A=first",
      "second",
      "third",
    ]);
    expect(existsSync(join(folder, "own/trust.json"))).toBe(false);
    expect((await shellIn(folder, { readable: ["a/b"] })("cat a/b/tls.key")).content).toBe("second");
  });

  test("does not make a committed secret look changed, and masks it in git's history", async () => {
    const bash = shellIn(repository({ ".env": "API_TOKEN=q8Zr-41kkPw\n", "a.txt": "" }));
    expect((await bash("git status -s; git diff")).content).toBe("[Done, no output]");
    expect((await bash("git show HEAD:.env")).content).toBe("API_TOKEN=[secret]");
  });

  test("hides credentials in the home folder, and shows its toolchains", async () => {
    const home = scratch({
      ".ssh/id_test": "first",
      ".config/gh/hosts.yml": "second",
      ".cargo/credentials.toml": "third",
      ".cargo/registry/a": "library",
      "app/a": "",
    });
    vi.stubEnv("HOME", home);
    const { content } = await shellIn(join(home, "app"))("grep -rh '^[^#]' ~");
    expect(content).toBe("library");
  });

  test("hides other projects, unless the settings show them, and then still hides their secrets", async () => {
    const [home, elsewhere] = [visibleFolder(), scratch({ a: "elsewhere" })];
    const files = { "app/a": "own", "other/.env": "first", "other/config.py": "code", "notes.txt": "notes" };
    cpSync(scratch(files), home, { recursive: true });
    vi.stubEnv("HOME", home);
    const [folder, all] = [join(home, "app"), `grep -rhs '^[^#]' ~ ${elsewhere} | sort`];
    const bash = shellIn(folder);
    expect((await bash(all)).content).toBe("own");
    expect((await bash(`node -e 'fs.readFileSync("../other/config.py")'`)).retry).toBeDefined();
    expect((await bash("echo ModuleNotFoundError; false")).retry).toBeUndefined();
    expect((await bash("/bin/cat missing/a.py")).retry).toBeUndefined();
    expect((await shellIn(folder, { readable: ["~/other"] })(all)).content).toBe("code\nown");
  });

  test("shows what the person let a command read, for that command alone", async () => {
    const [folder, other] = [scratch(), visibleFolder()];
    cpSync(scratch({ ".env": "first", "a.py": "code" }), other, { recursive: true });
    const [bash, command] = [shellIn(folder), `grep -rhs '^[^#]' ${other}`];
    const { verdict, approved } = await guardFor(folder).command(command);
    expect(verdict).toBe("ask");
    expect((await bash(command, { approved })).content).toBe("code");
    expect((await bash(command)).failed).toBe(true);
  });

  test("runs tools through their links, without showing the folders around them or following the model's", async () => {
    const script = '#!/bin/sh\ncat "$(dirname "$(readlink -f "$0")")/../lib/data"\n';
    const home = scratch({
      "tools/v1/bin/tool": script,
      "tools/v1/lib/data": "works\n",
      "tools/v1/.git/HEAD": "",
      "tools/v1/config/master.key": "private",
      "dotfiles/gitconfig": "[user]\nname = Linked\n",
      "dotfiles/other": "private",
      ".local/bin/a": "",
      ".local/lib/a": "",
      ".local/share/app/data": "private",
      "app/a": "",
    });
    chmodSync(join(home, "tools/v1/bin/tool"), 0o755);
    symlinkSync("v1", join(home, "tools/current"));
    symlinkSync("../../tools/current/bin/tool", join(home, ".local/bin/tool"));
    symlinkSync("dotfiles/gitconfig", join(home, ".gitconfig"));
    symlinkSync("../dotfiles", join(home, "app/bin"));
    vi.stubEnv("HOME", home);
    vi.stubEnv("PATH", `${home}/app/bin:${home}/.local/bin:${process.env.PATH}`);
    const { content } = await shellIn(join(home, "app"))("tool; git config user.name; grep -Rls private ~; true");
    expect(content).toBe("works\nLinked");
  });

  test("hides what a rule keeps from being read, wherever it is moved and whenever it is made", async () => {
    const files = { "data/customers/a": "first", "b/c.CSV": "second", "node_modules/d/e": "third", f: "open" };
    const folder = repository(files);
    const permissions = { deny: ["read(data/customers)", "read(node_modules/*/e)", "write(f)"], ask: ["read(*.csv)"] };
    const bash = shellIn(folder, { permissions });
    expect((await bash("git status -s; git diff")).content).toBe("[Done, no output]");
    await bash("mv -T data moved");
    writeFileSync(join(folder, "new.csv"), "fourth");
    expect((await bash("grep -rh --exclude-dir=.git '^[^#]' .")).content).toBe("open");
    expect(readFileSync(join(folder, "data/customers/a"), "utf8")).toBe("first");
    expect(await guardFor(folder, permissions).command("cat new.csv")).toMatchObject({
      verdict: "ask",
      sandboxed: false,
    });
    const verdictOn = async (command) => (await guardFor(folder, permissions).command(command)).verdict;
    for (const command of ["git log -p", "git show", "git grep a HEAD", "git diff HEAD~1"])
      expect(await verdictOn(command), command).toBe("ask");
    for (const command of ["git log", "git show HEAD:f", "git grep a", "git diff", "git diff f"])
      expect(await verdictOn(command), command).toBe("allow");
    const unconfined = guardFor(folder, { deny: permissions.deny, sandboxed: false });
    expect((await unconfined.command("grep -r a data")).verdict).toBe("ask");
    expect((await unconfined.command("grep -r a b")).verdict).toBe("allow");
  });

  test("keeps the protected names while another sandbox in the project comes and goes", async () => {
    const folder = scratch();
    mkdirSync(join(folder, ".satyrn/satyrn-sandbox_1_dead_0"), { recursive: true });
    const [first, second] = [shellIn(folder), shellIn(folder)];
    await first("sleep 60 &");
    const attempt = "for name in .git .satyrn .mcp.json; do mkdir -p $name; echo x > $name/config; done";
    await second(`(until [ -e go ]; do sleep 0.05; done; ${attempt}; mv go done) >/dev/null 2>&1 &`);
    await first.close();
    writeFileSync(join(folder, "go"), "");
    await expect.poll(() => existsSync(join(folder, "done"))).toBe(true);
    await second.close();
    expect(readdirSync(folder)).toEqual(["done"]);
  });

  test("reaches no port or socket of the host, unless the network is on", async () => {
    const [{ port }, socket] = [await listen(0, "127.0.0.1"), await listen(join(visibleFolder(), "s"))];
    const bash = shellIn(scratch());
    const refused = { content: expect.stringContaining("ECONNREFUSED") };
    expect(await bash(connect(port, "127.0.0.1"))).toMatchObject({ ...refused, retry: expect.anything() });
    expect(await bash(connect(1, "127.0.0.1"))).toMatchObject({ ...refused, retry: undefined });
    expect(await bash(connect(socket))).toMatchObject({ failed: true });
    expect((await shellIn(scratch(), { network: true })(connect(port, "127.0.0.1"))).content).toBe("reached");
  });

  test("changes nothing in the project when read-only", async () => {
    const folder = scratch({ a: "kept" });
    const result = await shellIn(folder)("cat a; rm a; touch b", { readOnly: true });
    expect(result).toMatchObject({ failed: true, retry: undefined, content: expect.stringMatching(/^kept/) });
    expect(readdirSync(folder)).toEqual(["a"]);
  });

  test.skipIf(!findProgram("pgrep"))("does not match a search for the model's own programs", async () => {
    expect(await shellIn(scratch())("pgrep -f 'npm|pip|python|[n]ode' | grep -c .")).toMatchObject({
      content: "0\n[Exit code 1]",
    });
  });

  test("goes on after a command has killed all that it can see", async () => {
    const bash = shellIn(scratch());
    await bash("test $$ -lt 100 && kill -9 2");
    await expect.poll(async () => (await bash("echo again")).content).toBe("again");
  });

  test.for([
    ["npm", "npm test", { "package.json": '{"scripts":{"test":"node -e 0"}}' }],
    ["make", "make", { Makefile: "all:\n\tmktemp > out\n" }],
    ["pytest", "pytest -q", { "test_a.py": "def test_a(tmp_path):\n    (tmp_path / 'a').write_text('a')\n" }],
    [
      "cargo",
      "cargo test",
      { "Cargo.toml": '[package]\nname = "a"\nversion = "0.1.0"\n', "src/lib.rs": "#[test]\nfn a() {}\n" },
    ],
    [
      "go",
      "go build -n && go build ./b",
      { "go.mod": "module a\n", "b/b.go": "package b\n", "a.go": "package main\nfunc main() {}\n" },
    ],
  ])("runs ordinary work: %s", async ([program, command, files], { skip }) => {
    skip(!findProgram(program));
    const { exitCode, content } = await shellIn(scratch(files))(command);
    expect(exitCode, content).toBe(0);
  });
});

test("a sandbox that is turned off says so, and wraps nothing", async () => {
  const sandbox = openSandbox({ folder: scratch(), enabled: false });
  expect(await sandbox.wrap(["ls"], "/")).toEqual(["ls"]);
  expect(sandbox.whyNot).toContain("settings");
});

test("the macOS profile quotes paths, and ends by protecting what may not exist", () => {
  const profile = seatbeltProfile([['/a "b', "write"]], '/a "b', false);
  expect(profile).toMatch(
    /\(deny default\).*allow [^\n]*file-write\*[^\n]* \(subpath "\/a \\"b"\).*\(deny file-write\* \(subpath "\/a \\"b\/\.git"\)\)/s,
  );
  expect(profile).not.toContain("*:*");
});
