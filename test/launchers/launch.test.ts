import { cpSync, existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { silent } from "../../src/base/progress.ts";
import { aider } from "../../src/launchers/aider.ts";
import { codex } from "../../src/launchers/codex.ts";
import { installAgent } from "../../src/launchers/install.ts";
import { hasSandbox, homeWithToy, MODE, SHELL_TOY, serve } from "../bench/support.ts";
import { satyrn, scratch } from "../support/cli.ts";

const toy = (server, args, options = {}) =>
  satyrn(["code", "--agent", "toy", ...server.flags, ...args], { home: homeWithToy(SHELL_TOY), ...options });

test("an agent from the settings gets the request as typed, and the arguments after --", async () => {
  const home = homeWithToy("console.log(JSON.stringify(process.argv.slice(3)));");
  const { stdout } = await toy(await serve(""), [...MODE, "-p", "$(id) {model}", "--", "--own"], { home });
  expect(JSON.parse(stdout)).toEqual(["mock", "--own", "$(id) {model}"]);
});

test.skipIf(!hasSandbox)("unattended, it can change its project and nothing beside it", async () => {
  const parent = scratch({ "project/a": "" });
  const server = await serve(`echo x > inside; echo x > ${parent}/outside; true`);
  await toy(server, ["-p", "go"], { cwd: join(parent, "project") });
  expect([existsSync(join(parent, "project/inside")), existsSync(join(parent, "outside"))]).toEqual([true, false]);
});

test.skipIf(!hasSandbox)("in read-only mode it cannot change the project", async () => {
  const cwd = scratch();
  const { exitCode } = await toy(await serve("echo x > inside"), ["-p", "go", "--mode", "read-only"], { cwd });
  expect([exitCode, existsSync(join(cwd, "inside"))]).toEqual([1, false]);
});

test("without a sandbox it does not run unattended", async () => {
  const home = scratch({ "settings.toml": '[sandbox]\nenabled = false\n[agents.toy]\ncommand = ["true"]\n' });
  const { stderr, exitCode } = await toy(await serve(""), ["-p", "go"], { home });
  expect([exitCode, stderr]).toEqual([1, expect.stringContaining("--mode full")]);
});

test("--verify decides, whatever the agent says", async () => {
  const { stdout, exitCode } = await toy(await serve("echo all done"), [
    ...MODE,
    "-p",
    "go",
    "--verify",
    "test -f x",
    "--json",
  ]);
  expect(JSON.parse(stdout)).toMatchObject({ type: "result", reason: "error", text: "all done" });
  expect(exitCode).toBe(1);
});

test("on Ollama's /v1 the model gets a name that carries its window, for the run alone", async () => {
  const routes = { "POST /api/create": { status: "success" }, "DELETE /api/delete": {} };
  const server = await serve("true", { routes });
  await toy(server, [...MODE, "-p", "go", "--context", "16k"]);
  const [created, removed] = ["/api/create", "/api/delete"].map(
    (route) => server.log.find(({ path }) => path === route).body,
  );
  expect(created).toMatchObject({ from: "mock", parameters: { num_ctx: 16384 } });
  expect([server.requests[0].model, removed.model]).toEqual([created.model, created.model]);
});

test("LM Studio loads the model with its window before the agent asks, and unloads it after", async () => {
  const routes = {
    "GET /api/v1/models": { models: [{ key: "mock" }] },
    "POST /api/v1/models/load": { instance_id: "mock" },
    "POST /api/v1/models/unload": {},
  };
  const server = await serve("true", { routes });
  await toy(server, [...MODE, "-p", "go", "--provider", "lmstudio", "--context", "32k"]);
  const posts = server.log.filter(({ method }) => method === "POST").map(({ body }) => body);
  expect([posts[0], posts.at(-1)]).toEqual([{ model: "mock", context_length: 32768 }, { instance_id: "mock" }]);
});

test("Aider without a Python says which it needs", async () => {
  const args = ["code", "--agent", "aider", "--mode", "full", "-p", "go", ...(await serve("")).flags];
  const { stderr, exitCode } = await satyrn(args, { env: { PATH: scratch() } });
  expect([exitCode, stderr]).toEqual([1, expect.stringContaining("Aider needs Python 3.10")]);
});

const job = (more) => ({
  ...{ folder: scratch(), home: scratch(), sampling: {}, key: "k", mode: "auto", readOnly: false, extra: [] },
  model: { provider: "ollama", url: "http://127.0.0.1:1", name: "m", context: 8192, dialect: "text" },
  ...more,
});

test.each([
  ["the files named", "x", ["a.py"], ["a.py"], false],
  ["a small project whole, when only a test is named", "x", ["test_a.py"], ["a.py", "test_a.py"], false],
  ["its map in a larger project", "x".repeat(4000), [], [], true],
])("Aider gets %s", async (_, content, named, files, map) => {
  const folder = scratch({ "a.py": content, "test_a.py": "", ".git/HEAD": "" });
  const { argv } = await aider.command(job({ folder, request: { prompt: "why", question: true, named } }), "", silent);
  expect(argv.filter((word) => word.startsWith("--file=")).sort()).toEqual(files.map((path) => `--file=${path}`));
  expect(argv.includes("--no-git")).toBe(!map);
  expect(argv).toContain("--message=/ask why");
});

test("Codex keeps the folders that a person trusted", async () => {
  const home = scratch({ "config.toml": 'model = "old"\n[projects."/p"]\ntrust_level = "trusted"\n' });
  await codex.command(job({ home }), "", silent);
  expect(readFileSync(join(home, "config.toml"), "utf8")).toMatch(/^model = "m".*\[projects."\/p"\]/s);
});

test("settings are never written through a link that an agent left", async () => {
  const [home, elsewhere] = [scratch(), scratch({ mine: "kept" })];
  symlinkSync(join(elsewhere, "mine"), join(home, "config.toml"));
  await codex.command(job({ home, request: { prompt: "go", named: [] } }), "", silent);
  expect(readFileSync(join(elsewhere, "mine"), "utf8")).toBe("kept");
});

test("an agent installed under format 1 is installed again only when its pin changes", async () => {
  vi.stubEnv("SATYRN_HOME", scratch());
  onTestFinished(() => vi.unstubAllEnvs());
  cpSync("test/fixtures/formats/install-1/agents", join(process.env.SATYRN_HOME, "agents"), { recursive: true });
  const installed = [];
  for (const pin of ["1.0", "2.0", "2.0"]) {
    const installer = { pin: () => pin, install: () => installed.push(pin) };
    await installAgent("toy", silent, { launcher: { installer } });
  }
  expect(installed).toEqual(["2.0"]);
});

test("every locked package has a hash, and no address", () => {
  for (const agent of ["pi", "opencode", "codex"]) {
    const { "": _, ...packages } = JSON.parse(
      readFileSync(`config/agents/${agent}/package-lock.json`, "utf8"),
    ).packages;
    for (const locked of Object.values(packages))
      expect([locked.integrity.slice(0, 7), locked.resolved]).toEqual(["sha512-", undefined]);
  }
  const requirements = readFileSync("config/agents/aider/requirements.txt", "utf8")
    .trim()
    .split(/\n(?=\S)/);
  for (const requirement of requirements) expect(requirement).toMatch(/^[\w.-]+==[^:]+--hash=sha256:/);
});
