import { cpSync, existsSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { speedOf } from "../../src/machine/speed.ts";
import { freeDisk } from "../../src/runtime/disk.ts";
import { shapeOf } from "../../src/runtime/models/shape.ts";
import { readReceipt } from "../../src/runtime/models/store.ts";
import { settledWindow } from "../../src/runtime/models/window.ts";
import { satyrn, scratch } from "../support/cli.ts";
import { deadUrl, fileServer } from "../support/file-server.ts";
import { mockServer } from "../support/mock-server.ts";
import { registryFiles } from "../support/registry.ts";
import { fakeRelease, installation, packageCopy, pinOllama, ROOT } from "../support/release.ts";
import { syntheticModel } from "../support/synthetic-model.ts";
import { inTerminal } from "../support/terminal.ts";

const json = async (args, options) => JSON.parse((await satyrn([...args, "--json"], options)).stdout);

describe("models", () => {
  test("--context sizes every row for that window, and a model that lacks it is not recommended", async () => {
    const { models, recommended, machine } = await json([
      "models",
      "--ram",
      "16GB",
      "--cores",
      "4",
      "--context",
      "64k",
    ]);
    const row = (name) => models.find((model) => model.name === name);
    expect([machine.ramBytes, machine.cores, machine.gpus]).toEqual([16 * 2 ** 30, 4, []]);
    expect(new Set(models.map((model) => model.context))).toEqual(new Set([65536]));
    expect(row(recommended)).toMatchObject({
      name: "qwen3.5:9b-q4_K_M",
      fit: "fits",
      kvBytes: 2 ** 31,
      measured: false,
    });
    expect([row("gpt-oss:20b").fit, row("qwen3:8b").obstacle]).toEqual(["too-big", "its window ends at 32768"]);
  });

  test("the table marks estimates and says why, or that nothing fits", async () => {
    expect((await satyrn(["models", "--ram", "64"])).stdout).toMatch(
      /fits +~.* recommended\n[\s\S]*qwen3.8.* would take/,
    );
    expect((await satyrn(["models", "--ram", "1"])).stdout).toContain("No model fits");
  });

  test.each([["--ram=0"], ["--ram=lots"], ["--vram=-1"], ["--cores=1.5"]])("%s is wrong usage", async (flag) => {
    expect((await satyrn(["models", flag])).exitCode).toBe(2);
  });
});

describe("use", () => {
  test("takes a name, a row or a size, and downloads nothing unasked", async () => {
    const home = scratch();
    const { name, row } = (await json(["models"])).models.find((model) => model.name.startsWith("qwen3.5:2b"));
    for (const choice of [`${row}`, "4 GB", "Qwen3.5:2b"]) {
      expect(await json(["use", choice, "--context", "8k"], { home })).toMatchObject({ model: name, installed: false });
    }
    expect(await json(["status"], { home })).toMatchObject({ model: name, context: 8192 });
  });

  test("a size stands for a model that the installed Ollama can run", async () => {
    const [root, archive] = [packageCopy(), fakeRelease()];
    const { run, home } = installation(root, (await fileServer({ [pinOllama(root, archive, "0.24.0")]: archive })).url);
    await run(["setup", "--no-model"]);
    const { stdout, stderr } = await satyrn(["use", "8", "gb", "--force", "--json"], { home });
    expect(stdout, stderr).toMatch(/"model":"(?!qwen3\.[568])/);
  });

  test("only saves the name when the settings point at another server", async () => {
    const home = scratch({ "settings.toml": 'provider = "lmstudio"\n' });
    expect(await json(["use", "org/Their Model"], { home })).toEqual({ model: "org/Their Model", context: null });
    expect(readFileSync(join(home, "settings.toml"), "utf8")).toContain('model = "org/Their Model"');
  });

  test("refuses what cannot fit unless forced", async () => {
    const options = {
      home: scratch(),
      env: { NODE_OPTIONS: `--require "${join(ROOT, "test/fixtures/small-ram.cjs")}"` },
    };
    const args = ["use", "gpt-oss:120b", "--context", "128k"];
    expect((await satyrn(args, options)).stderr).toMatch(/needs 7\d\.\d GB[\s\S]*--force/);
    expect(existsSync(join(options.home, "settings.toml"))).toBe(false);
    expect(await json([...args, "--force"], options)).toMatchObject({ fit: "too-big", context: 131072 });
  });

  test.each([
    ["99", /no row 99/],
    ["qwen3:8c", /Did you mean "qwen3:8b"/],
    ["qwen3.5", /Did you mean "qwen3.5:/],
    ["nomic-embed-text", /only makes embeddings/],
  ])("%s is refused", async (choice, message) => {
    expect(await satyrn(["use", choice])).toMatchObject({ failed: true, stderr: expect.stringMatching(message) });
  });
});

test("with the library out of reach, a named model is not swapped for another", async () => {
  const [root, archive] = [packageCopy(), fakeRelease()];
  const { run, home } = installation(root, (await fileServer({ [pinOllama(root, archive)]: archive })).url);
  const { exitCode, stderr } = await run(["setup", "--model", "qwen3.5:2b"]);
  expect([exitCode, stderr]).toEqual([1, expect.stringContaining("answered HTTP 404 for qwen3.5:2b")]);
  expect(readFileSync(join(home, "settings.toml"), "utf8")).not.toContain("model =");
});

test.skipIf(freeDisk(tmpdir()) < 30e9)("an unnamed model falls back to Hugging Face, and setup says why", async () => {
  const [root, archive] = [packageCopy(), fakeRelease()];
  const mirror = await fileServer({ [pinOllama(root, archive, "0.24.0")]: archive });
  const { stderr } = await installation(root, mirror.url).run(["setup", "--yes"]);
  expect(stderr).toMatch(/answered HTTP 404 for (?!qwen3\.[568]).*\nFalling back to smollm3/);
  expect(mirror.requests.at(-1).url).toMatch(/^\/HuggingFaceTB\/SmolLM3-3B\/resolve\/[0-9a-f]{40}\/config.json$/);
});

describe("doctor", () => {
  const failures = ({ checks }) => checks.filter(({ state }) => state === "fail");

  test("gives the fix for each failing line", async () => {
    const result = await satyrn(["doctor", "--json"]);
    const fixes = failures(JSON.parse(result.stdout)).map(({ name, fix }) => [name, fix]);
    expect([result.exitCode, Object.fromEntries(fixes)]).toEqual([
      1,
      { ollama: "Run: satyrn setup", model: "Run: satyrn setup" },
    ]);
  });

  test("reports broken settings and a server that has gone, and does not crash on them", async () => {
    const broken = await json(["doctor"], { home: scratch({ "settings.toml": "contxt = 1" }) });
    expect(failures(broken)).toMatchObject([{ name: "settings", fix: expect.stringContaining("context") }]);
    expect(failures(await json(["doctor", "--base-url", await deadUrl()]))).toMatchObject([{ name: "server" }]);
  });

  test.each([
    ["ok", [{ calls: [{ name: "write", arguments: { path: "probe.txt", content: "ready" } }] }, "Done."]],
    ["fail", "I have created it."],
  ])("--probe is %s by what the model did, and leaves no conversation", async (state, replies) => {
    const [server, home] = [await mockServer(replies), scratch()];
    const { checks } = await json(["doctor", "--probe", "--base-url", server.url, "-m", "m", "--context", "8k"], {
      home,
    });
    await server.close();
    expect(checks.slice(-2)).toMatchObject([
      { name: "window", detail: expect.stringMatching(/^8192 tokens: .*free \d+$/) },
      { name: "tool call", state },
    ]);
    vi.stubEnv("SATYRN_HOME", home);
    expect((await import("../../src/agent/log.ts")).listConversations()).toEqual([]);
  });
});

test("bare satyrn names the next step, and takes none without a terminal", async () => {
  const home = scratch();
  const { exitCode, stdout } = await satyrn([], { home });
  expect([exitCode, stdout]).toEqual([0, expect.stringContaining("Next: satyrn setup")]);
  expect(existsSync(join(home, "downloads"))).toBe(false);
});

test("bare satyrn in a terminal offers the missing step, takes it, and looks again", async () => {
  const [root, archive] = [packageCopy(), fakeRelease()];
  const mirror = await fileServer({ ...registryFiles("tiny", syntheticModel()), [pinOllama(root, archive)]: archive });
  const { home } = installation(root, mirror.url, { settings: { model: "tiny" } });
  const screen = inTerminal(process.execPath, [join(root, "dist/satyrn.js")], {
    cwd: scratch(),
    env: { SATYRN_HOME: home },
  });
  await screen.sees("Run satyrn setup now?");
  screen.type("y");
  expect([await screen.exited, screen.text()]).toEqual([0, expect.stringMatching(/ok +model +tiny[\s\S]*Ready/)]);
});

test("the stored formats still open", async () => {
  const home = scratch();
  cpSync(join(ROOT, "test/fixtures/formats/models-1"), home, { recursive: true });
  vi.stubEnv("SATYRN_HOME", home);
  expect(readReceipt("smollm3")).toMatchObject({ name: "smollm3:latest", source: "converted" });
  expect(settledWindow("smollm3:latest", 8192).context).toBe(8192);
  expect(speedOf("http://127.0.0.1:1", "smollm3")).toEqual({ read: 45, write: 7.3, measured: true });
  const manifest = { blobs: [{ kind: "model", sha256: "a".repeat(64), bytes: 1 }] };
  expect((await shapeOf({ name: "tuned", manifest })).maxContext).toBe(65536);
});
