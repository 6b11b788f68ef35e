import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { readContents } from "../../src/runtime/bundle/contents.ts";
import { readServerRecord } from "../../src/runtime/server-process.ts";
import { satyrn, scratch } from "../support/cli.ts";
import { ROOT } from "../support/release.ts";

const SAMPLE = join(ROOT, "test/fixtures/formats/install-1");

test("the stored samples of an install and a bundle open", async () => {
  const home = scratch();
  cpSync(SAMPLE, home, { recursive: true });
  const json = async (command) => JSON.parse((await satyrn([command, "--json"], { home, env: { HOME: home } })).stdout);
  expect(await json("status")).toMatchObject({ running: false, version: "0.40.18", source: "official" });
  expect(await json("verify")).toMatchObject({ ok: true, findings: [{ name: "Ollama 0.40.18" }] });
  expect(await json("uninstall")).toEqual({ removed: [] });
  vi.stubEnv("SATYRN_HOME", home);
  expect(readServerRecord()).toMatchObject({ pid: 4242, url: "http://127.0.0.1:11535" });
  expect(await readContents(join(SAMPLE, "bundle.tar"))).toMatchObject({ ollama: { version: "0.40.18" }, models: [] });
});
