import { randomBytes } from "node:crypto";
import {
  appendFileSync,
  chmodSync,
  existsSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { scratch } from "../support/cli.ts";
import { deadUrl, fileServer, httpServer, sendFile, sha256 } from "../support/file-server.ts";
import { registryFiles } from "../support/registry.ts";
import { editPins, fakeRelease, installation, PLATFORM, packageCopy, pinOllama } from "../support/release.ts";
import { syntheticModel } from "../support/synthetic-model.ts";

const [ARCHIVE, WEIGHTS] = [fakeRelease(), syntheticModel()];
const SETUP = ["setup", "--yes", "--model", "tiny"];
const root = packageCopy();
const FILES = { [pinOllama(root, ARCHIVE)]: ARCHIVE, ...registryFiles("tiny", WEIGHTS) };

async function ready(options) {
  const mirror = await fileServer(FILES);
  const made = installation(root, mirror.url, options);
  const { exitCode, stderr } = await made.run(SETUP);
  expect(exitCode, stderr).toBe(0);
  mirror.requests.length = 0;
  return { ...made, mirror };
}

const failure = (pattern) => ({ exitCode: 1, stderr: expect.stringMatching(pattern) });

test("setup works in a path with spaces and accents, and asks for nothing the second time", async () => {
  const { run, json, mirror } = await ready({ home: join(scratch(), "Zoë's $HOME") });
  const status = await json("status");
  expect(status).toMatchObject({ running: true, model: "tiny:latest" });
  expect((await (await fetch(`${status.url}/fake`)).json()).env.OLLAMA_CONTEXT_LENGTH).toBe(String(status.context));
  expect((await run(["setup"])).exitCode).toBe(0);
  expect([mirror.requests, (await json("status")).pid]).toEqual([[], status.pid]);
});

test("two setups at once download each file once", async () => {
  const mirror = await fileServer(FILES);
  const { run } = installation(root, mirror.url);
  expect(await Promise.all([run(SETUP), run(SETUP)])).toMatchObject([{ exitCode: 0 }, { exitCode: 0 }]);
  expect(mirror.requests.map(({ url }) => url).sort()).toEqual(Object.keys(FILES).sort());
});

test("--yes does not accept a tag that has moved", async () => {
  const { home, run } = await ready();
  rmSync(join(home, "models"), { recursive: true });
  const moved = registryFiles("tiny", Buffer.concat([WEIGHTS, Buffer.alloc(32)]));
  installation(root, (await fileServer(moved)).url, { home });
  const digest = sha256(moved["/v2/library/tiny/manifests/latest"]);
  expect(await run(SETUP)).toMatchObject(failure(`--accept-digest ${digest}`));
  expect((await run([...SETUP, "--accept-digest", digest])).exitCode).toBe(0);
});

test("a changed pin upgrades in place, and a bad upgrade changes nothing", async () => {
  const { home } = await ready({ home: scratch({ "conversations/kept": "x" }) });
  const [next, archive] = [packageCopy(), fakeRelease({ new: "1" })];
  const files = { [pinOllama(next, archive, "0.99.0")]: randomBytes(99) };
  const { run, json } = installation(next, (await fileServer(files)).url, { home, settings: { model: "tiny" } });
  const before = await json("status");
  expect(await run(["setup"])).toMatchObject(failure(`wrong SHA-256[\\s\\S]*${sha256(archive)}`));
  expect(await json("status")).toEqual(before);

  files[Object.keys(files)[0]] = archive;
  expect(await json("setup")).toMatchObject({ ollama: { version: "0.99.0" }, model: "tiny:latest" });
  expect((await json("status")).pid).not.toBe(before.pid);
  expect(["ollama", "downloads", "conversations"].map((name) => readdirSync(join(home, name)).length)).toEqual([
    2, 1, 1,
  ]);
});

test("with the release out of reach it falls back to conda, says so, and stays there until asked", async () => {
  const bin = scratch({ micromamba: '#!/bin/sh\nmkdir -p "$5/bin" && echo "$@" >"$5/bin/ollama"\n' });
  chmodSync(join(bin, "micromamba"), 0o755);
  const [own, pin] = [packageCopy(), { version: "0.24.0", build: "cpu", sha256: sha256("package") }];
  pinOllama(own, ARCHIVE);
  editPins(own, ({ ollama }) => Object.assign(ollama.conda, { [PLATFORM]: pin }));
  const { home, run } = installation(own, await deadUrl());
  const { stderr } = await run(["setup", "--no-model"], { env: { PATH: `${bin}:${process.env.PATH}` } });
  expect(stderr).toMatch(/Could not download[\s\S]*Falling back to conda-forge's Ollama 0.24.0/);
  const program = join(home, "ollama", `0.24.0-${pin.sha256.slice(0, 12)}`, "bin", "ollama");
  expect(readFileSync(program, "utf8")).toContain(`ollama=0.24.0=cpu[sha256=${pin.sha256}]`);

  const { json } = installation(own, (await fileServer(FILES)).url, { home });
  expect((await json("setup", "--no-model")).ollama.source).toBe("conda-forge");
  expect((await json("setup", "--no-model", "--upgrade")).ollama.source).toBe("official");
  expect(existsSync(program)).toBe(false);
});

test("the proxy is used for other hosts, and never for loopback", async () => {
  const [mirror, proxy] = [await fileServer(FILES), await httpServer((_, response) => response.writeHead(502).end())];
  const tunnels = [];
  proxy.server.on("connect", (request, socket) => {
    tunnels.push(request.url);
    socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
  });
  const env = { http_proxy: proxy.url, https_proxy: proxy.url, no_proxy: "" };
  expect((await installation(root, mirror.url).run(["setup", "--no-model"], { env })).exitCode).toBe(0);
  const outside = await installation(root, "https://mirror.invalid").run(["setup", "--no-model"], { env });
  expect([outside.exitCode, tunnels], outside.stderr).toEqual([1, ["mirror.invalid:443"]]);
});

test.skipIf(process.getuid?.() === 0)("a read-only .runtime gives the cause and the way out", async () => {
  const { home, run } = installation(root, await deadUrl());
  chmodSync(home, 0o500);
  const result = await run(SETUP);
  chmodSync(home, 0o700);
  expect(result).toMatchObject(failure(/permission denied[\s\S]*SATYRN_HOME/));
});

test.skipIf(!existsSync("/dev/full"))("a disk that fills gives the cause, and the next run completes", async () => {
  let part;
  const mirror = await httpServer((request, response, count) => {
    if (count === 1) {
      rmSync(part);
      symlinkSync("/dev/full", part);
    }
    sendFile(request, response, ARCHIVE);
  });
  const { home, run } = installation(root, mirror.url);
  part = join(home, "downloads", `${sha256(ARCHIVE).slice(0, 12)}-ollama.tgz.part`);
  expect(await run(["setup", "--no-model"])).toMatchObject(failure(/no space left[\s\S]*Free some disk space/));
  rmSync(part);
  expect((await run(["setup", "--no-model"])).exitCode).toBe(0);
});

test("verify names what is damaged, and --repair fetches only that", async () => {
  const { run, json, mirror } = await ready();
  const { ok, findings } = await json("verify");
  expect(ok).toBe(true);
  const [archive, folder] = findings.map(({ path }) => path);
  const weights = findings.find(({ path }) => path.endsWith(sha256(WEIGHTS))).path;
  const fetchedByRepair = async (named) => {
    expect(await run(["verify"])).toMatchObject({ exitCode: 1, stdout: expect.stringContaining(named) });
    expect((await run(["verify", "--repair"])).exitCode).toBe(0);
    return mirror.requests.splice(0).map(({ url }) => url.split(/[/:]/).at(-1));
  };
  appendFileSync(join(folder, "lib/ollama/libggml.so"), "x");
  expect(await fetchedByRepair("libggml.so")).toEqual([]);
  writeFileSync(weights, Buffer.alloc(WEIGHTS.length));
  writeFileSync(archive, "damaged");
  expect(await fetchedByRepair(weights)).toEqual(["ollama.tgz", sha256(WEIGHTS)]);
  expect((await json("verify")).ok).toBe(true);
});

test("a bundle installs with no network, and a damaged or foreign one installs no model", async () => {
  const file = join(scratch(), "usb stick.tar");
  const maker = await ready();
  expect(await maker.json("bundle", file)).toMatchObject({ models: ["tiny:latest"] });
  const bytes = readFileSync(file);
  const network = await fileServer({});
  const { run, json } = installation(root, network.url);
  const from = (data) => run(["setup", "--from", join(scratch({ "b.tar": data }), "b.tar")]);
  const flipped = (inside) => {
    const copy = Buffer.from(bytes);
    copy[bytes.indexOf(inside) + inside.length - 1] ^= 1;
    return copy;
  };
  expect(await from("a letter")).toMatchObject(failure("not a satyrn bundle"));
  expect(await from(bytes.subarray(0, 9000))).toMatchObject(failure("cut short"));
  expect(await from(flipped(ARCHIVE))).toMatchObject(failure("wrong SHA-256"));
  expect(await from(flipped(WEIGHTS))).toMatchObject(failure(sha256(WEIGHTS)));
  expect((await json("status")).model).toBeNull();

  expect((await from(bytes)).exitCode).toBe(0);
  expect(await json("status")).toMatchObject({ running: true, model: "tiny:latest" });
  expect([(await json("verify")).ok, network.requests]).toEqual([true, []]);

  const other = packageCopy();
  pinOllama(other, fakeRelease({ new: "1" }));
  expect(await installation(other, network.url).run(["setup", "--from", file])).toMatchObject(
    failure("not the pinned"),
  );

  const letter = join(dirname(file), "letter.txt");
  writeFileSync(letter, "mine");
  expect([(await maker.run(["bundle", letter])).exitCode, readFileSync(letter, "utf8")]).toEqual([2, "mine"]);
});
