import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { jsonLines, satyrn, scratch } from "../support/cli.ts";
import { isAlive, PATIENCE } from "../support/processes.ts";
import { REPLY } from "../support/synthetic-model.ts";
import { must, SYNTHETIC_MODEL, statusOf, syntheticHome } from "./support.ts";

let home;
beforeAll(async () => {
  home = await syntheticHome();
});

async function ask(args = [], options = {}) {
  const { stdout, stderr, exitCode } = await satyrn(["code", "-p", "hi", "--json", ...args], { home, ...options });
  expect(exitCode, stderr).toBe(0);
  const result = jsonLines(stdout).at(-1);
  expect(result).toMatchObject({ type: "result", reason: "done", text: REPLY });
  return result;
}

function runnersOf(pid) {
  const rows = execFileSync("ps", ["-A", "-o", "pid=,ppid="], { encoding: "utf8" }).trim().split("\n");
  const children = rows.map((row) => row.trim().split(/\s+/).map(Number)).filter(([, parent]) => parent === pid);
  expect(children).not.toEqual([]);
  return children.map(([child]) => child);
}

test("start loads the default model in the background, with the cloud off, and unload frees it", async () => {
  await must(["stop"], home);
  await must(["start"], home);
  await expect.poll(async () => (await statusOf(home)).loaded, PATIENCE).toHaveLength(1);
  const { url, context, loaded } = await statusOf(home);
  expect(loaded[0].context).toBe(context);
  expect(await (await fetch(`${url}/api/status`)).json()).toMatchObject({ cloud: { disabled: true } });
  expect(await must(["ollama", "list"], home)).toContain(SYNTHETIC_MODEL);
  await ask();
  await must(["unload"], home);
  expect((await statusOf(home)).loaded).toEqual([]);
});

test("a client of /v1 gets the window that `use` set", async () => {
  for (const context of [6144, 12288]) {
    await must(["start", "--no-warm"], home);
    await must(["use", SYNTHETIC_MODEL, "--context", String(context)], home);
    const { url, model } = await statusOf(home);
    const body = JSON.stringify({ model, messages: [{ role: "user", content: "hi" }] });
    const reply = await (await fetch(`${url}/v1/chat/completions`, { method: "POST", body })).json();
    expect(reply.choices[0].message.content).toBe(REPLY);
    expect(await statusOf(home)).toMatchObject({ context, loaded: [{ context }] });
  }
});

test("a conversation carries on after the server is killed, and the orphaned runner is ended", async () => {
  const cwd = scratch();
  const first = await ask([], { cwd });
  const { pid } = await statusOf(home);
  const runners = runnersOf(pid);
  process.kill(pid, "SIGKILL");
  const second = await ask(["--continue"], { cwd });
  expect(second.usage.read).toBeGreaterThan(first.usage.read);
  expect(runners.filter(isAlive)).toEqual([]);
});

test("a killed runner is replaced", async () => {
  await ask();
  for (const runner of runnersOf((await statusOf(home)).pid)) process.kill(runner, "SIGKILL");
  await ask();
});

test("stop leaves neither server nor runner", async () => {
  await ask();
  const { pid } = await statusOf(home);
  const all = [pid, ...runnersOf(pid)];
  await must(["stop"], home);
  expect(all.filter(isAlive)).toEqual([]);
});

test("check fails on a model that writes no program", async () => {
  const { exitCode, stdout } = await satyrn(["check"], { home });
  expect([exitCode, stdout]).toEqual([1, expect.stringMatching(/fail/i)]);
});

test("a bundle gives a working install on another .runtime", async () => {
  const [file, other] = [join(scratch(), "bundle.tar"), scratch({ "settings.toml": "port = 0\n" })];
  await must(["bundle", file], home);
  try {
    await must(["setup", "--from", file], other);
    await must(["verify"], other);
    await ask([], { home: other });
  } finally {
    await must(["stop"], other);
  }
});

test("verify finds one flipped bit in the weights, and repairs it", async () => {
  const blobs = readdirSync(join(home, "models", "blobs")).map((name) => join(home, "models", "blobs", name));
  const [weights] = blobs.sort((a, b) => statSync(b).size - statSync(a).size);
  const bytes = readFileSync(weights);
  bytes[bytes.length - 1] ^= 1;
  writeFileSync(weights, bytes);
  expect((await satyrn(["verify"], { home })).exitCode).toBe(1);
  await must(["verify", "--repair"], home);
  await must(["verify"], home);
  await ask();
});
