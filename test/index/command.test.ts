import {
  copyFileSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { jsonLines, satyrn, scratch } from "../support/cli.ts";
import { embeddingRoutes, vectorOf } from "../support/embedder.ts";
import { mockServer } from "../support/mock-server.ts";

const PROJECT = {
  "src/money.py": "def send_bill(customer):\n    return mail(customer, 'your bill')\n",
  "src/garage.js": "export function parkCar(car) {\n  return slots.push(car);\n}\n",
  "docs/clinic.md": "\ufeff# Café\r\n\r\nCall the doctor.\r\n",
};

async function setUp(files = PROJECT, { replies = "Done.", routes = embeddingRoutes(), settings = "" } = {}) {
  const server = await mockServer(replies, { routes });
  onTestFinished(() => server.close().catch(() => {}));
  const [cwd, home] = [scratch(files), scratch({ "settings.toml": settings })];
  const run = (args, options) => satyrn(args, { cwd, home, ...options });
  const json = async (args, options) => {
    const { stdout, stderr, exitCode } = await run(["index", ...args, "--json"], options);
    expect(exitCode, stderr).toBe(0);
    return JSON.parse(stdout);
  };
  return {
    ...{ server, cwd, home, run, json },
    build: (...more) => json(["build", "--base-url", server.url, "-m", "embedder", ...more]),
    paths: async (...args) => (await json(["search", ...args])).hits.map(({ path }) => path),
    sent: () => server.log.flatMap(({ body }) => body?.input ?? []),
  };
}

test("it finds by meaning what no word matches, and by words what is spelt another way", async () => {
  const { build, json, paths, run } = await setUp();
  expect(await build()).toMatchObject({ read: 3, files: 3, passages: 3, embedded: 3, dimensions: 256 });
  expect((await json(["search", "invoice"])).hits[0]).toMatchObject({
    path: "src/money.py",
    start: 1,
    end: 2,
    title: "send_bill",
    foundBy: ["meaning"],
  });
  expect(await paths("invoice", "--only", "words")).toEqual([]);
  expect(await paths("park_cars", "--only", "words")).toEqual(["src/garage.js"]);
  expect((await json(["search", "cafe doctor"])).hits[0]).toMatchObject({
    text: "# Café\n\nCall the doctor.",
    foundBy: ["words", "meaning"],
  });
  expect((await run(["index", "search", "an", "automobile", "-n", "1"])).stdout).toMatch(
    /^src\/garage.js:1-3 parkCar\n/,
  );
  expect((await run(["index"])).stdout).toContain("3 of 3 embedded by embedder");
});

test("an OpenAI-compatible server in the settings works too", async () => {
  const { server, home, json, paths } = await setUp();
  writeFileSync(
    join(home, "settings.toml"),
    `[index]\nprovider = "llamacpp"\nbase_url = "${server.url}/v1"\nmodel = "nomic-embed-text"`,
  );
  await json(["build"]);
  expect((await paths("physician"))[0]).toBe("docs/clinic.md");
  expect(server.log.at(-1).body.input).toEqual(["search_query: physician"]);
});

test("only what changed is read and embedded again, and a search is never out of date", async () => {
  const { build, json, paths, cwd, sent } = await setUp();
  await build();
  expect(await json(["build"])).toMatchObject({ read: 0, added: 0, model: "embedder" });
  writeFileSync(join(cwd, "src/money.py"), `\n\n${PROJECT["src/money.py"]}`);
  expect(await json(["build"])).toMatchObject({ read: 1, added: 0 });

  rmSync(join(cwd, "src/garage.js"));
  writeFileSync(join(cwd, "road.txt"), "a car");
  expect(await json(["stats"])).toMatchObject({ changed: 2 });
  const before = sent().length;
  expect(await paths("automobile")).toEqual(["road.txt", expect.any(String), expect.any(String)]);
  expect(sent().slice(before)).toEqual(["automobile", "road.txt \na car"]);
  expect(await paths("park", "--only", "words")).toEqual([]);
  expect((await json(["search", "bill"])).hits[0]).toMatchObject({ start: 3, end: 4 });
});

test("ignored, secret, forbidden and generated text is neither stored nor sent", async () => {
  const key = `-----BEGIN RSA PRIVATE KEY-----\n${"hushhushhushhushhush\n".repeat(3)}-----END RSA PRIVATE KEY-----\n`;
  const files = {
    ...PROJECT,
    ...{ ".gitignore": "out/\n", "out/a.js": "hush", ".env": "A=hush", "legal/deal.txt": "hush", "deploy.txt": key },
    ...{
      "a.min.js": "hush",
      "packed.js": "hush;".repeat(5000),
      "big.txt": "hush\n".repeat(250_000),
      "a.bin": "hush\0",
    },
    "client.py": `TOKEN = "ghp_${"hush1".repeat(8)}"\n`,
  };
  const { build, cwd, sent } = await setUp(files, { settings: 'permissions.deny = ["read(legal/**)"]' });
  symlinkSync(join(scratch({ "far.txt": "hush" }), "far.txt"), join(cwd, "link.txt"));
  const { leftOut, path } = await build();
  expect(leftOut).toEqual({
    generated: 2,
    "held by a rule": 1,
    "holding a private key": 1,
    "not text": 1,
    "over 1 MB": 1,
  });
  expect(sent().join()).toContain('TOKEN = "[secret]"');
  expect(sent().join() + readFileSync(path, "latin1")).not.toContain("hush");
});

test("a search leaves a large change to the next build, and says so", async () => {
  const { build, json, cwd } = await setUp();
  await build();
  for (let at = 0; at < 33; at++) writeFileSync(join(cwd, `${at}.txt`), "zebra");
  const { hits, warning } = await json(["search", "zebra"]);
  expect(hits).toContainEqual(expect.objectContaining({ text: "zebra", foundBy: ["words"] }));
  expect(warning).toContain("33 passages can be found only by words");
});

test("a rule that is added later holds at the next search", async () => {
  const { build, home, paths } = await setUp();
  await build();
  writeFileSync(join(home, "settings.toml"), 'permissions.deny = ["read(money.py)"]');
  expect((await paths("bill")).sort()).toEqual(["docs/clinic.md", "src/garage.js"]);
});

test("with the embedder down, a build fails and keeps the words, and a search answers from them", async () => {
  const { build, server, run, json, cwd } = await setUp();
  await build();
  await server.close();
  writeFileSync(join(cwd, "new.txt"), "zebra");
  expect(await run(["index", "build"])).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("Cannot reach") });
  expect(await json(["search", "zebra"])).toMatchObject({
    hits: [{ path: "new.txt" }],
    warning: expect.stringContaining("words alone"),
  });
});

test("with nothing set up, it indexes the words and says how to get more", async () => {
  const { run, paths } = await setUp();
  expect(await run(["index", "build"])).toMatchObject({ exitCode: 0, stderr: expect.stringContaining("satyrn setup") });
  expect(await paths("bill")).toEqual(["src/money.py"]);
});

test("an interrupted build goes on where it stopped", async () => {
  let calls = 0;
  const embed = embeddingRoutes()["POST /api/embed"];
  const routes = { "POST /api/embed": (body) => (++calls === 3 ? new Promise(() => {}) : embed(body)) };
  const files = Object.fromEntries(Array.from({ length: 40 }, (_, at) => [`${at}.txt`, `note ${at}`]));
  const { server, run, build } = await setUp(files, { routes });
  const first = run(["index", "build", "--base-url", server.url, "-m", "embedder"]);
  await vi.waitFor(() => expect(calls).toBe(3), 30_000);
  first.kill("SIGINT");
  expect((await first).exitCode).toBe(130);
  expect(await build()).toMatchObject({ read: 0, added: 24, embedded: 40 });
});

test("another model replaces the vectors, unless it does not work", async () => {
  let embed = vectorOf;
  const { build, json, run } = await setUp(PROJECT, { routes: embeddingRoutes((text) => embed(text)) });
  await build();
  embed = () => [];
  expect((await run(["index", "build", "-m", "chatty"])).stderr).toContain("no usable embeddings");
  expect(await json(["build", "--words-only"])).toMatchObject({ model: "embedder", embedded: 3 });
  embed = (text) => vectorOf(text, 32);
  expect((await json(["search", "bill"])).warning).toContain("32 dimensions");
  expect(await json(["build", "-m", "small"])).toMatchObject({ model: "small", added: 3, dimensions: 32 });
  expect(await json(["build", "--rebuild"])).toMatchObject({ model: "small", read: 3, added: 3 });
});

test("a search keeps to the working folder, and names files from there", async () => {
  const { build, json, cwd, paths } = await setUp({ ...PROJECT, "src2/bill.txt": "bill" });
  await build();
  const { hits } = await json(["search", "bill"], { cwd: join(cwd, "src") });
  expect(hits.map(({ path }) => path)).toEqual(["money.py", "garage.js"]);
  expect(await paths("bill", "--path", "src/garage.js")).toEqual(["src/garage.js"]);
});

test("mistakes get a clear error, and a file's text cannot drive the terminal", async () => {
  const { run, build, json } = await setUp({ "a.txt": "alarm \x1b]0;title\x07\x1b[2J" });
  const failure = async (...args) => run(["index", ...args]).then(({ exitCode, stderr }) => `${exitCode} ${stderr}`);
  expect(await failure("search", "x")).toMatch(/^1 .*no index.\n.*index build/s);
  const { path } = await build();
  expect(await failure("serch")).toMatch(/^2 .*"search"/s);
  expect(await failure("search", " ")).toMatch(/^2 /);
  expect(await failure("search", "x", "-n", "0")).toMatch(/^2 .*1 to 200/);
  expect(await failure("build", "nowhere")).toMatch(/^2 .*no folder/);
  expect((await run(["index", "search", '"alarm* OR ('])).stdout).toMatch(/^a.txt:1-1\n +alarm[ -~]*$/);
  writeFileSync(path, "not a database, though long enough to be taken for one".repeat(20));
  expect(await failure("search", "x")).toMatch(/^1 .*damaged.\n.*--rebuild/s);
  expect(await build("--rebuild")).toMatchObject({ embedded: 1 });
  await json(["remove"]);
  expect(await failure("stats")).toMatch(/no index/);
});

test("a folder past the limit is refused before anything is stored", async () => {
  const { run, cwd, home } = await setUp();
  mkdirSync(join(cwd, "data"));
  for (let at = 0; at < 501; at++) {
    writeFileSync(join(cwd, "data", `${at}.txt`), "");
    truncateSync(join(cwd, "data", `${at}.txt`), 1_000_000);
  }
  expect((await run(["index", "build"])).stderr).toContain("more than 500 MB of text");
  expect(readdirSync(join(home, "index"))).toEqual([]);
});

test("the stored sample of format 1 opens, and its vectors are used", async () => {
  const { build, json } = await setUp();
  const { path } = await build();
  copyFileSync(new URL("../fixtures/formats/index-1.sqlite", import.meta.url), path);
  expect(await json(["stats"])).toMatchObject({ files: 3, embedded: 3, model: "embedder" });
  expect(await build()).toMatchObject({ added: 0, embedded: 3 });
  expect((await json(["search", "invoice"])).hits[0].path).toBe("src/money.py");
});

const call = { name: "codebase_search", arguments: { query: "invoice" } };

test.each([
  ["native", { calls: [call] }],
  ["text", JSON.stringify(call)],
])("in the %s dialect the agent has the tool only once there is an index", async (dialect, reply) => {
  const { server, run, build } = await setUp(PROJECT, { replies: ["None.", reply, reply, "Found."] });
  const ask = () =>
    run(["code", "-p", "What makes invoices?", "--json", "--base-url", server.url, "-m", "any", "--dialect", dialect]);
  await ask();
  expect(JSON.stringify(server.requests)).not.toContain("codebase_search");
  await build();
  const events = jsonLines((await ask()).stdout);
  expect(JSON.stringify(server.requests[1])).toContain("Find code by what it does");
  expect(events.at(-1)).toMatchObject({ reason: "done", text: "Found." });
  expect(server.requests[2].messages.at(-1).content).toContain("src/money.py:1-2 send_bill\ndef send_bill(customer):");
  expect(server.requests[3].messages.at(-1).content).toContain("src/money.py:1-2 send_bill (shown above)");
});
