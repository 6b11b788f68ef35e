import { randomBytes } from "node:crypto";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { fetchArtifact, UnreachableError } from "../../src/runtime/artifact.ts";
import { scratch } from "../support/cli.ts";
import { deadUrl, httpServer, sendFile, sha256 } from "../support/file-server.ts";

const DATA = randomBytes(200_000);
const target = () => join(scratch(), "file.bin");
const artifact = (...urls) => ({ name: "file.bin", urls, sha256: sha256(DATA) });
const honest = (request, response) => sendFile(request, response, DATA);

async function expectFetched(wanted, to = target()) {
  await fetchArtifact(wanted, { to });
  expect(sha256(readFileSync(to))).toBe(sha256(DATA));
  expect(readdirSync(dirname(to))).toEqual(["file.bin"]);
}

function dropAfter(request, response, bytes) {
  const end = response.end.bind(response);
  response.end = (data) =>
    data?.length > bytes ? response.write(data.subarray(0, bytes), () => response.destroy()) : end(data);
  honest(request, response);
}

test("a sound file is not fetched twice, and a damaged one is", async () => {
  const [{ url, requests }, to] = [await httpServer(honest), target()];
  await expectFetched(artifact(url), to);
  await expectFetched(artifact(url), to);
  expect(requests).toHaveLength(1);
  writeFileSync(to, "damaged");
  await expectFetched(artifact(url), to);
  expect(requests).toHaveLength(2);
});

test("an earlier part is resumed, through a redirect", async () => {
  const [files, to] = [await httpServer(honest), target()];
  const front = await httpServer((_, response) => response.writeHead(302, { location: `${files.url}/x` }).end());
  writeFileSync(`${to}.part`, DATA.subarray(0, 1234));
  await expectFetched(artifact(front.url.replace("//", "//user:secret@")), to);
  expect(files.requests.map(({ range }) => range)).toEqual(["bytes=1234-"]);
  expect(front.requests[0].headers.authorization).toBe(`Basic ${btoa("user:secret")}`);
  expect(files.requests[0].headers.authorization).toBeUndefined();
});

test("connections that drop anywhere still give the file", async () => {
  let cuts = [];
  const { url } = await httpServer((request, response) => dropAfter(request, response, cuts.pop() ?? Infinity));
  const property = fc.asyncProperty(fc.array(fc.integer({ min: 1, max: 90_000 }), { maxLength: 7 }), (drawn) => {
    cuts = [...drawn];
    return expectFetched(artifact(url));
  });
  await fc.assert(property, { seed: 1, numRuns: 15 });
});

test.each([
  ["is damaged", randomBytes(5000)],
  ["is too long", randomBytes(300_000)],
])("an earlier part that %s is thrown away", async (_, part) => {
  const to = target();
  writeFileSync(`${to}.part`, part);
  await expectFetched(artifact((await httpServer(honest)).url), to);
});

test.each([
  ["ignores ranges", (_, response) => response.end(DATA)],
  [
    "is busy at first",
    (request, response, count) => (count < 3 ? response.writeHead(503).end() : honest(request, response)),
  ],
  [
    "overstates the length",
    (_, response) =>
      response.writeHead(200, { "content-length": DATA.length + 99 }).write(DATA, () => response.destroy()),
  ],
  [
    "understates the length",
    (request, response, count) => (count === 1 ? response.end(DATA.subarray(0, 9000)) : honest(request, response)),
  ],
  [
    "sends another range than the one asked for",
    (_, response) =>
      response.writeHead(206, { "content-range": `bytes 0-${DATA.length - 1}/${DATA.length}` }).end(DATA),
  ],
])("a server that %s", async (_, handle) => {
  const to = target();
  writeFileSync(`${to}.part`, DATA.subarray(0, 1000));
  await expectFetched(artifact((await httpServer(handle)).url), to);
});

test("the next source is tried when one is missing", async () => {
  const missing = await httpServer((_, response) => response.writeHead(404).end());
  await expectFetched(artifact(missing.url, (await httpServer(honest)).url));
  expect(missing.requests).toHaveLength(1);
});

test("a wrong checksum shows both values and keeps nothing", async () => {
  const [other, to] = [randomBytes(500), target()];
  const { url } = await httpServer((request, response) => sendFile(request, response, other));
  await expect(fetchArtifact(artifact(url), { to })).rejects.toThrow(
    new RegExp(`${sha256(DATA)}[\\s\\S]*${sha256(other)}`),
  );
  expect(readdirSync(dirname(to))).toEqual([]);
});

test("a login page is named, and spoils no earlier part", async () => {
  const { url } = await httpServer((_, response) => response.setHeader("content-type", "text/html").end("<form>"));
  const to = target();
  writeFileSync(`${to}.part`, DATA.subarray(0, 1000));
  await expect(fetchArtifact(artifact(url), { to })).rejects.toThrow("sent a web page");
  expect(readFileSync(`${to}.part`)).toHaveLength(1000);
});

test("a body without end is cut off at the pinned size", async () => {
  const { url } = await httpServer((_, response) =>
    response.on("drain", () => response.write(DATA)).write("x".repeat(1e5)),
  );
  await expect(fetchArtifact({ ...artifact(url), bytes: DATA.length }, { to: target() })).rejects.toThrow(
    "wrong SHA-256",
  );
});

test("what cannot fit on the disk is refused before it is written", async () => {
  const [{ url }, to] = [await httpServer(honest), target()];
  await expect(fetchArtifact({ ...artifact(url), bytes: 1e15 }, { to })).rejects.toThrow("more disk space");
  expect(readFileSync(`${to}.part`)).toHaveLength(0);
});

test("a source that is down is told apart from a bad one", async () => {
  await expect(fetchArtifact(artifact(await deadUrl()), { to: target() })).rejects.toBeInstanceOf(UnreachableError);
});

test("a mirror that is slow to prepare a file is waited for, and one that answers nothing is not", async () => {
  const slow = await httpServer((request, response) =>
    request.method === "HEAD" ? response.writeHead(404).end() : setTimeout(honest, 13_000, request, response),
  );
  const silent = await httpServer(() => {});
  await Promise.all([
    expectFetched(artifact(`${slow.url}/file.bin`)),
    expect(fetchArtifact(artifact(silent.url), { to: target() })).rejects.toThrow("no answer in 12 s"),
  ]);
});

test("cancelling keeps the part", async () => {
  const { url } = await httpServer((_, response) => response.write(DATA.subarray(0, 1000)));
  const [to, controller] = [target(), new AbortController()];
  const progress = { note() {}, bytes: () => ({ update: () => controller.abort(), end() {} }) };
  await expect(fetchArtifact(artifact(url), { to, progress, signal: controller.signal })).rejects.toThrow("aborted");
  expect([existsSync(to), readFileSync(`${to}.part`).length]).toEqual([false, 1000]);
});
