import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratch } from "../support/cli.ts";
import { deadUrl, fileServer, httpServer, sendFile, sha256 } from "../support/file-server.ts";
import { registryFiles } from "../support/registry.ts";
import { editPins, installation, packageCopy, ROOT } from "../support/release.ts";

const WEIGHTS = Buffer.alloc(2_000_000, "weights");
const OTHER = Buffer.alloc(2_000_000, "changed");
const MANIFEST = "/v2/library/tiny/manifests/latest";
const blobIn = (home, data) => join(home, "models/blobs", `sha256-${sha256(data)}`);
const fetched = (server, data) => server.requests.filter(({ url }) => url.endsWith(sha256(data)));

async function served(files = registryFiles("tiny", WEIGHTS), root = ROOT) {
  const server = await fileServer(files);
  return { files, server, ...installation(root, server.url) };
}

/** A package whose catalog model qwen3:8b is pinned to these weights, and the files that a registry has for it. */
function pinnedCatalog() {
  const { "/v2/library/qwen3/manifests/latest": manifest, ...blobs } = registryFiles("qwen3", WEIGHTS);
  const root = packageCopy();
  editPins(root, (pins) => Object.assign(pins.models, { "qwen3:8b": [sha256(manifest)] }));
  return { root, manifest, blobs };
}

test("a pull resumes where the connection broke", async () => {
  const files = registryFiles("tiny", WEIGHTS);
  const server = await httpServer((request, response) => {
    const data = Buffer.from(files[request.url]);
    if (data.length < WEIGHTS.length || request.headers.range) return sendFile(request, response, data);
    response.writeHead(200, { "content-length": data.length }).write(data.subarray(0, 1e6), () => response.destroy());
  });
  const { json, home } = installation(ROOT, server.url);
  expect(await json("pull", "tiny")).toMatchObject({ name: "tiny:latest", digest: sha256(files[MANIFEST]) });
  expect(sha256(readFileSync(blobIn(home, WEIGHTS)))).toBe(sha256(WEIGHTS));
  expect(fetched(server, WEIGHTS).at(-1).range).toMatch(/^bytes=[1-9]/);
});

test("wrong bytes show both hashes and install nothing", async () => {
  const { files, run, json } = await served();
  files[`/v2/library/tiny/blobs/sha256:${sha256(WEIGHTS)}`] = OTHER;
  const { exitCode, stderr } = await run(["pull", "tiny"]);
  expect([exitCode, stderr.includes(sha256(WEIGHTS)), stderr.includes(sha256(OTHER))]).toEqual([1, true, true]);
  expect((await json("models")).others).toEqual([]);
});

test("a moved tag is refused until its digest is accepted, which replaces the old weights", async () => {
  const { files, run, home } = await served();
  await run(["pull", "tiny"]);
  const before = sha256(files[MANIFEST]);
  Object.assign(files, registryFiles("tiny", OTHER));
  const refused = await run(["pull", "tiny", "--accept-digest", "0".repeat(64)]);
  expect(refused.stderr).toContain(`pinned ${before}`);
  expect(refused.stderr).toContain(`--accept-digest ${sha256(files[MANIFEST])}`);
  expect(existsSync(blobIn(home, OTHER))).toBe(false);
  expect((await run(["pull", "tiny", "--accept-digest", sha256(files[MANIFEST])])).exitCode).toBe(0);
  expect([existsSync(blobIn(home, WEIGHTS)), (await run(["pull", "tiny"])).exitCode]).toEqual([false, 0]);
});

test("of a tag that lists several builds, the pinned GGUF is taken", async () => {
  const { root, manifest, blobs } = pinnedCatalog();
  const builds = { mlx: "f".repeat(64), llamacpp: "e".repeat(64), ggml: sha256(manifest) };
  const manifests = Object.entries(builds).map(([runner, digest]) => ({ runner, digest: `sha256:${digest}` }));
  const files = {
    ...blobs,
    "/v2/library/qwen3/manifests/8b": JSON.stringify({ manifests }),
    [`/v2/library/qwen3/blobs/sha256:${sha256(manifest)}`]: manifest,
  };
  expect((await (await served(files, root)).json("pull", "Qwen3:8B")).digest).toBe(sha256(manifest));
});

test("the user's own Ollama supplies a pinned model with no network, and is left as it was", async () => {
  const { root, manifest } = pinnedCatalog();
  const own = scratch({
    "models/manifests/registry.ollama.ai/library/qwen3/8b": manifest,
    [blobIn("", WEIGHTS)]: WEIGHTS,
    [blobIn("", "{}")]: "{}",
  });
  const stamp = () => (({ ctimeMs, nlink }) => [ctimeMs, nlink])(statSync(blobIn(own, WEIGHTS)));
  const before = stamp();
  const { run } = installation(root, await deadUrl());
  const { exitCode, stderr } = await run(["pull", "qwen3:8b"], { env: { OLLAMA_MODELS: join(own, "models") } });
  expect([exitCode, stamp()]).toEqual([0, before]);
  expect(stderr).toContain("Reused qwen3:8b");
});

test("a damaged blob of the user's is passed over", async () => {
  const { run, server } = await served();
  const HOME = scratch({ [blobIn(".ollama", WEIGHTS)]: OTHER });
  const { exitCode, stderr } = await run(["pull", "tiny"], { env: { HOME, USERPROFILE: HOME } });
  expect([exitCode, fetched(server, WEIGHTS).length]).toEqual([0, 1]);
  expect(stderr).toContain("is damaged, so it is not reused");
});

test.each([
  ["qwen3:8c", 1, /no model named qwen3:8c.\nDid you mean "qwen3:8b"/],
  ["../../settings", 2, /is not a model's name/],
  ["login", 1, /login page/],
  ["escape", 1, /other than a GGUF model's manifest/],
  ["huge", 1, /needs .* more disk space/],
  ["absent.gguf", 1, /no file at absent.gguf/],
  [join(ROOT, "LICENSE"), 1, /not a readable GGUF/],
  ["smollm3", 1, /needs an Ollama before 0.34.1/],
])("pull %s says what is wrong", async (name, exitCode, message) => {
  const files = registryFiles("huge", WEIGHTS);
  const manifest = files["/v2/library/huge/manifests/latest"];
  const { run, server } = await served({
    ...files,
    "/v2/library/huge/manifests/latest": manifest.replace(`"size":${WEIGHTS.length}`, `"size":${2 ** 52}`),
    "/v2/library/login/manifests/latest": "<html>Sign in</html>",
    "/v2/library/escape/manifests/latest": manifest.replace(sha256(WEIGHTS), "../../settings.toml"),
  });
  const result = await run(["pull", name]);
  expect([result.exitCode, result.stderr]).toEqual([exitCode, expect.stringMatching(message)]);
  expect(fetched(server, WEIGHTS)).toEqual([]);
});

test.each([
  ["flipped weights", (home) => writeFileSync(blobIn(home, WEIGHTS), OTHER), 1],
  ["missing weights", (home) => rmSync(blobIn(home, WEIGHTS)), 1],
  [
    "an emptied manifest",
    (home) => writeFileSync(join(home, "models/manifests/registry.ollama.ai/library/tiny/latest"), ""),
    0,
  ],
  ["a lost manifest", (home) => rmSync(join(home, "models/manifests"), { recursive: true }), 0],
])("verify finds %s, and the repair fetches nothing else", async (_, damage, requests) => {
  const { run, json, home, server } = await served();
  await run(["pull", "tiny"]);
  damage(home);
  server.requests.length = 0;
  expect((await json("verify")).ok).toBe(false);
  expect([(await run(["verify", "--repair"])).exitCode, server.requests.length]).toEqual([0, requests]);
  expect(await json("verify")).toMatchObject({ ok: true, findings: [{ name: "tiny" }, { name: "tiny" }] });
});

test("rm frees only what no other model uses, and a slip removes nothing", async () => {
  const { run, json, home } = await served({ ...registryFiles("tiny", WEIGHTS), ...registryFiles("twin", WEIGHTS) });
  await Promise.all([run(["pull", "tiny"]), run(["pull", "twin"])]);
  writeFileSync(`${blobIn(home, OTHER)}.part`, "begun");
  expect((await run(["rm", "twin", "tinyy"])).stderr).toContain('Did you mean "tiny"?');
  expect((await json("rm", "twin")).removed[0].freedBytes).toBe(0);
  expect((await json("rm", "tiny")).removed[0].freedBytes).toBe(WEIGHTS.length + 2);
  expect((await json("rm", "--unfinished")).unfinishedBytes).toBe(5);
  expect(readdirSync(join(home, "models/blobs"))).toEqual([]);
});

test("a clean-up spares the files of a model whose manifest it cannot read", async () => {
  const home = scratch({
    "models/manifests/registry.ollama.ai/library/mine/latest": "{",
    [blobIn("", WEIGHTS)]: WEIGHTS,
  });
  const { stderr } = await installation(ROOT, await deadUrl(), { home }).run(["rm", "--unfinished"]);
  expect([stderr, existsSync(blobIn(home, WEIGHTS))]).toEqual([
    expect.stringContaining("mine:latest is damaged"),
    true,
  ]);
});

test("a model in the layout of Ollama 0.40 is listed, kept by a clean-up, and removed whole", async () => {
  const manifest = registryFiles("tiny", WEIGHTS)[MANIFEST];
  const list = JSON.stringify({ manifests: [{ runner: "llamacpp", digest: `sha256:${sha256(manifest)}` }] });
  const blobs = [WEIGHTS, "{}", manifest, list].map((data) => [blobIn("", data), data]);
  const home = scratch({ "models/manifests-v2/ollama.com/library/tiny/latest": list, ...Object.fromEntries(blobs) });
  const { json } = installation(ROOT, await deadUrl(), { home });
  expect((await json("rm", "--unfinished")).unfinishedBytes).toBe(0);
  expect((await json("rm", "tiny")).removed[0].freedBytes).toBe(WEIGHTS.length + 2 + manifest.length);
});
