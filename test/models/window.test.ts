import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { silent } from "../../src/base/progress.ts";
import { localModel } from "../../src/runtime/models/local.ts";
import { fileServer } from "../support/file-server.ts";
import { registryFiles } from "../support/registry.ts";
import { fakeRelease, installation, packageCopy, pinOllama, ROOT } from "../support/release.ts";

const root = packageCopy();
const archive = fakeRelease({ "bin/fake.cjs": readFileSync(join(ROOT, "test/fixtures/fake-loader.cjs")) });
const release = pinOllama(root, archive);
const MODEL = "qwen3.5:2b-q4_K_M";

afterEach(() => vi.unstubAllEnvs());

/** An install whose server has the limits in `env`, and whose default model is a stand-in for a catalog one. */
async function installed(env) {
  const { "/v2/library/qwen3.5/manifests/latest": manifest, ...blobs } = registryFiles("qwen3.5", Buffer.from("x"));
  const mirror = await fileServer({
    ...blobs,
    "/v2/library/qwen3.5/manifests/2b-q4_K_M": manifest,
    [release]: archive,
  });
  const { home, run, json } = installation(root, mirror.url, { settings: { model: MODEL, server: { env } } });
  await run(["setup", "--no-model"]);
  const [flag] = /(?<=--accept-digest )\w+/.exec((await run(["pull", MODEL])).stderr);
  await run(["pull", MODEL, "--accept-digest", flag]);
  vi.stubEnv("SATYRN_HOME", home);
  const notes = [];
  const open = (wanted = {}) => localModel(wanted, { progress: { ...silent, note: (text) => notes.push(text) } });
  return { open, json, said: () => notes.join("\n") };
}

const loads = async ({ url }) => (await fetch(`${url}/loads`)).json();

test("a load that fails steps down, says so, and is not tried again", async () => {
  const { open, json, said } = await installed({ FAKE_MEMORY: "8192" });
  const local = await open({ context: 32768 });
  expect([local.name, local.context]).toEqual([MODEL, 8192]);
  expect(said()).toMatch(/did not load \(model requires more system memory.*stepping down to 16384/);
  expect([(await open({ context: 32768 })).context, await loads(local)]).toEqual([8192, [32768, 16384, 8192]]);
  expect([(await open()).context, (await json("status")).context]).toEqual([8192, 8192]);
});

test("weights that are loaded under another name are not mistaken for the embedding model", async () => {
  const { open } = await installed({ FAKE_SHARED: "twin:latest" });
  expect((await open({ context: 8192 })).context).toBe(8192);
});

test("a model that loads at no window is an error with a way out", async () => {
  const { open } = await installed({ FAKE_MEMORY: "1" });
  await expect(open()).rejects.toMatchObject({ hint: expect.stringContaining("Close other programs") });
  await expect(open({ model: "qwen3.5:2c" })).rejects.toMatchObject({ hint: expect.stringContaining("Did you mean") });
});

test("a spill off the GPU shortens satyrn's choice of window, but not the person's", async () => {
  const { open, json, said } = await installed({ FAKE_VRAM: "32768" });
  const local = await open();
  expect([local.context, await loads(local)]).toEqual([32768, [131072, 65536, 32768]]);
  expect((await open({ context: 65536 })).context).toBe(65536);
  expect(said()).toMatch(/spilled off the GPU[\s\S]*Only 70% of/);
  expect((await json("doctor")).checks.find(({ name }) => name === "gpu")).toMatchObject({ state: "warn" });
});
