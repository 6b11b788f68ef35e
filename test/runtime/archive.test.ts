import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { existsSync, readdirSync, readFileSync, readlinkSync, statSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { Header } from "tar";
import { beforeEach, expect, test, vi } from "vitest";
import { findProgram } from "../../src/base/process.ts";
import { installArtifact } from "../../src/runtime/artifact.ts";
import { scratch } from "../support/cli.ts";
import { fileServer, sha256 } from "../support/file-server.ts";
import { tgz } from "../support/release.ts";

const BIG = randomBytes(3_000_000);
const FILES = { "top/bin/tool": "#!/bin/sh\n", "top/lib/the big.so": BIG, "top/gpu/unused.so": "x" };

beforeEach(() => {
  vi.stubEnv("SATYRN_HOME", scratch());
});

async function install(name, data, options, folder = join(scratch(), "installed")) {
  const { url } = await fileServer({ "/archive": data });
  await installArtifact({ name, urls: [`${url}/archive`], sha256: sha256(data) }, folder, options);
  return folder;
}

/** A tar of empty files and links, which may be named in ways that no archiver would write. */
function rawTar(...entries) {
  const blocks = entries.map((entry) => {
    const header = new Header({ type: entry.linkpath ? "SymbolicLink" : "File", size: 0, mode: 0o644, ...entry });
    header.encode();
    return header.block;
  });
  return Buffer.concat([...blocks, Buffer.alloc(1024)]);
}

function zip() {
  const folder = scratch(FILES);
  return execFileSync("sh", ["-c", "chmod +x top/bin/tool && LC_ALL=C.UTF-8 zip -qr a.zip top && cat a.zip"], {
    cwd: folder,
    maxBuffer: 1e8,
  });
}

const FORMATS = [
  ["a.tgz", "sh", () => tgz(FILES)],
  ["a.tar.zst", "zstd", () => execFileSync("zstd", ["--long=27"], { input: gunzipSync(tgz(FILES)), maxBuffer: 1e8 })],
  ["a.zip", "zip", zip],
];

for (const [name, program, make] of FORMATS) {
  test.skipIf(!findProgram(program))(`${name} keeps contents and modes, and leaves out what is skipped`, async () => {
    const folder = await install(name, make(), { strip: 1, skip: (path) => path.startsWith("gpu") });
    expect(sha256(readFileSync(join(folder, "lib/the big.so")))).toBe(sha256(BIG));
    expect(statSync(join(folder, "bin/tool")).mode & 0o100).toBe(0o100);
    expect(existsSync(join(folder, "gpu"))).toBe(false);
  });
}

test("links inside the folder are kept, in chains and in any order", async () => {
  const data = rawTar(
    { path: "lib/a.so", linkpath: "a.so.1" },
    { path: "lib/a.so.1", linkpath: "a.so.1.2" },
    { path: "lib/a.so.1.2" },
    { path: "lib/b.so.1.2" },
    { path: "lib/b.so.1", linkpath: "b.so.1.2" },
    { path: "lib/b.so", linkpath: "b.so.1" },
    { path: "bin/a", linkpath: "../lib/a.so" },
  );
  const folder = await install("a.tar", data);
  expect(readlinkSync(join(folder, "lib/b.so"))).toBe("b.so.1");
  expect(existsSync(join(folder, "bin/a"))).toBe(true);
});

test.each([
  ["a path that climbs", () => [{ path: "a/../../escaped" }]],
  ["an absolute path", (outside) => [{ path: join(outside, "escaped") }]],
  ["a link that climbs", () => [{ path: "link", linkpath: ".." }, { path: "link/escaped" }]],
  ["an absolute link", (outside) => [{ path: "link", linkpath: outside }, { path: "link/escaped" }]],
  ["a hard link that climbs", () => [{ path: "link", linkpath: "../escaped", type: "Link" }]],
  [
    "a chain of links",
    () => [
      { path: "a/up", linkpath: ".." },
      { path: "out", linkpath: "a/up/.." },
    ],
  ],
])("%s installs nothing", async (_, entries) => {
  const outside = scratch();
  const data = rawTar({ path: "fine" }, ...entries(outside));
  await expect(install("a.tar", data, {}, join(outside, "installed"))).rejects.toThrow("outside its folder");
  expect(readdirSync(outside)).toEqual([]);
});

test("an archive that breaks off leaves the earlier install as it was", async () => {
  const folder = await install("a.tgz", tgz({ old: "kept" }));
  await expect(install("a.tar", gunzipSync(tgz(FILES)).subarray(0, 100_000), {}, folder)).rejects.toThrow(/truncated/i);
  expect(readFileSync(join(folder, "old"), "utf8")).toBe("kept");
});
