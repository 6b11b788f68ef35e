import { spawn } from "node:child_process";
import { appendFileSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { scratch } from "../support/cli.ts";
import { fileServer, httpServer } from "../support/file-server.ts";
import { isAlive, PATIENCE } from "../support/processes.ts";
import { fakeRelease, installation, packageCopy, pinOllama } from "../support/release.ts";

const [root, archive] = [packageCopy(), fakeRelease()];
const path = pinOllama(root, archive);

async function installed(options) {
  const mirror = await fileServer({ [path]: archive });
  const made = installation(root, mirror.url, options);
  expect((await made.run(["setup", "--no-model"])).exitCode).toBe(0);
  return made;
}

const inside = async ({ url }) => (await fetch(`${url}/fake`)).json();
const misbehave = (how) => ({ settings: { server: { env: { FAKE_OLLAMA: how } } } });

test("the server is private, starts once however many ask, and stops with its runner", async () => {
  const { home, run, json } = await installed({ settings: { kv_cache: "q8_0", server: { draft: "ngram-mod" } } });
  const env = { OLLAMA_HOST: "0.0.0.0:1", OLLAMA_ORIGINS: "*", MY_TOKEN: "secret" };
  const starts = await Promise.all([1, 2].map(() => run(["start", "--json"], { env })));
  const [first, second] = starts.map(({ stdout }) => JSON.parse(stdout));
  expect(second.pid).toBe(first.pid);
  expect(await json("status")).toMatchObject({
    running: true,
    url: expect.stringMatching(/^http:\/\/127\.0\.0\.1:\d+$/),
  });

  const seen = await inside(first);
  expect(seen.env).toMatchObject({
    OLLAMA_NO_CLOUD: "1",
    OLLAMA_KV_CACHE_TYPE: "q8_0",
    LLAMA_ARG_SPEC_TYPE: "ngram-mod",
  });
  expect([seen.env.OLLAMA_ORIGINS, seen.env.MY_TOKEN]).toEqual([undefined, undefined]);
  for (const folder of [seen.cwd, seen.env.HOME, seen.env.OLLAMA_MODELS]) expect(folder).toContain(home);

  const client = await run(["ollama", "show", "--license", "x"]);
  expect([client.exitCode, JSON.parse(client.stdout)]).toEqual([
    3,
    { args: ["show", "--license", "x"], host: first.url },
  ]);

  expect(await json("stop")).toEqual({ stopped: true });
  expect([first.pid, seen.runner].filter(isAlive)).toEqual([]);
  expect(await json("status")).toMatchObject({ running: false, url: null });
});

test("another server on the port is left alone", async () => {
  const other = await httpServer((_, response) => response.end('{"version":"0.1.0"}'));
  const { json } = await installed({ settings: { port: other.port } });
  expect((await json("start")).url).not.toBe(other.url);
  expect(other.requests).toEqual([]);
});

test("a killed server comes back at its address, without its orphan, and so does a moved one", async () => {
  const { home, json } = await installed();
  const first = await json("start");
  const { runner } = await inside(first);
  process.kill(first.pid, "SIGKILL");
  const second = await json("start");
  expect([second.url, isAlive(runner)]).toEqual([first.url, false]);

  const moved = join(scratch(), "Zoë's new home");
  renameSync(home, moved);
  const there = installation(root, first.url, { home: moved });
  expect((await inside(await there.json("start"))).env.OLLAMA_MODELS).toBe(join(moved, "models"));
  expect(isAlive(second.pid)).toBe(false);
  expect((await there.json("verify")).ok).toBe(true);
});

test("start takes up a changed setting", async () => {
  const { home, json } = await installed();
  await json("start");
  appendFileSync(join(home, "settings.toml"), '\n[server]\nkeep_alive = "2h"\n');
  expect((await inside(await json("start"))).env.OLLAMA_KEEP_ALIVE).toBe("2h");
});

test("a pid that is now another program's is not signalled", async () => {
  const { home, json } = await installed();
  await json("start");
  const file = join(home, "server", "process.json");
  const record = JSON.parse(readFileSync(file, "utf8"));
  await json("stop");
  const other = spawn("sleep", ["600"], { detached: true });
  onTestFinished(() => void other.kill());
  writeFileSync(file, JSON.stringify({ ...record, pid: other.pid }));
  expect([await json("stop"), isAlive(other.pid)]).toEqual([{ stopped: false }, true]);
});

test("a server that ignores SIGTERM is killed", async () => {
  const { json } = await installed(misbehave("stubborn"));
  const { pid } = await json("start");
  await json("stop");
  expect(isAlive(pid)).toBe(false);
});

test("a failed start shows the end of the log", async () => {
  const { run } = await installed(misbehave("crash"));
  expect(await run(["start"])).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("no room for the fake") });
});

test("serve shows the log, and Ctrl+C stops the server", async () => {
  const { run, json } = await installed();
  const serving = run(["serve"]);
  await expect.poll(async () => (await json("status")).running, PATIENCE).toBe(true);
  const { pid } = await json("status");
  serving.kill("SIGINT");
  expect(await serving).toMatchObject({ exitCode: 0, stderr: expect.stringContaining("Listening on") });
  expect(isAlive(pid)).toBe(false);
});
