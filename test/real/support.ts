import { once } from "node:events";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { afterAll } from "vitest";
import { findProgram } from "../../src/base/process.ts";
import { satyrn, scratch } from "../support/cli.ts";
import { PLATFORM, ROOT } from "../support/release.ts";
import { syntheticModel } from "../support/synthetic-model.ts";

/** A .runtime that is kept between runs, so that Ollama and the real model are fetched once. */
const CACHE = process.env.SATYRN_TEST_HOME ?? join(ROOT, ".runtime", "test-real");

/** conda-forge's build is a hundredth of the release's size, so it is used where it can be. */
const USE_CONDA = PLATFORM === "linux-x64" && findProgram("micromamba") && !process.env.SATYRN_TEST_OFFICIAL;

/** The smallest that each build can install. */
const REAL_MODEL = process.env.SATYRN_TEST_MODEL ?? (USE_CONDA ? "smollm2:135m" : "qwen3.5:2b");
export const SYNTHETIC_MODEL = "synthetic";

const homes = [];
afterAll(async () => {
  for (const home of homes) await satyrn(["stop"], { home });
});

/** Runs the command, and throws with all that it said if it fails. */
export async function must(args, home) {
  const result = await satyrn(args, { home });
  if (result.exitCode !== 0) throw new Error(`satyrn ${args.join(" ")} failed:\n${result.stdout}\n${result.stderr}`);
  return result.stdout;
}

export async function statusOf(home) {
  return JSON.parse(await must(["status", "--json"], home));
}

async function setUpCache(...args) {
  mkdirSync(CACHE, { recursive: true });
  // A mirror that has nothing puts the release out of reach at once, so setup falls back.
  const mirror = createServer((_, response) => response.writeHead(404).end()).listen(0, "127.0.0.1");
  await once(mirror, "listening");
  const mirrors = USE_CONDA ? `[mirrors]\nollama = "http://127.0.0.1:${mirror.address().port}"\n` : "";
  writeFileSync(join(CACHE, "settings.toml"), `port = 0\n${mirrors}`);
  await must(["setup", "--yes", ...args], CACHE).finally(() => mirror.close());
}

/** A new .runtime with the real Ollama, and the synthetic model as its default. Its server stops after the test file. */
export async function syntheticHome() {
  await setUpCache("--no-model");
  const home = scratch({ "settings.toml": "port = 0\n" });
  homes.push(home);
  symlinkSync(join(CACHE, "ollama"), join(home, "ollama"), "junction");
  const file = join(scratch({ [`${SYNTHETIC_MODEL}.gguf`]: syntheticModel() }), `${SYNTHETIC_MODEL}.gguf`);
  await must(["pull", file], home);
  await must(["use", SYNTHETIC_MODEL], home);
  return home;
}

/** The kept .runtime, with another agent installed. */
export async function agentHome(agent) {
  await setUpCache("--no-model", "--agent", agent);
  return CACHE;
}

/** The kept .runtime, with the real model as its default. Its server stops after the test file. */
export async function realModelHome() {
  homes.push(CACHE);
  await setUpCache("--model", REAL_MODEL);
  return CACHE;
}
