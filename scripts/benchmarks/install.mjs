// Times `setup` on a tar.zst from loopback beside curl, sha256sum and tar, and `verify` beside sha256sum.
//   node scripts/benchmarks/install.mjs [archive size in MB, default 1500]
// It needs the built dist, curl, sha256sum, tar, zstd, and about five times that size on disk.
import { execFile } from "node:child_process";
import { randomFillSync } from "node:crypto";
import { once } from "node:events";
import * as fs from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

const root = fileURLToPath(new URL("../..", import.meta.url));
const megabytes = Number(process.argv[2] ?? 1500);
const work = fs.mkdtempSync(join(tmpdir(), "satyrn-benchmark-"));
const env = { ...process.env, SATYRN_HOME: join(work, "home"), NODE: process.execPath };
const sh = (script) => promisify(execFile)("sh", ["-ec", script], { cwd: work, env });

async function timed(script) {
  const began = performance.now();
  const { stderr } = await sh(script);
  return { seconds: (performance.now() - began) / 1000, memory: Number(/peak (\d+)/.exec(stderr)?.[1]) / 1000 };
}

/** A library of which a third is left after compression: some new bytes, some that repeat, and padding. */
function writeLibrary(path, compressedBytes) {
  const block = Buffer.alloc(3 * 2 ** 20);
  for (let written = 0; written < compressedBytes; written += 2 ** 20) {
    const fresh = randomFillSync(Buffer.allocUnsafe(2 ** 20));
    for (let at = 0; at < fresh.length; at += 1024) {
      for (const offset of [0, 1024]) fresh.copy(block, at * 3 + offset, at, at + 1024);
    }
    fs.appendFileSync(path, block);
  }
}

/** Makes the archive, and a copy of the package that pins it. */
async function prepare(url) {
  for (const folder of ["source/bin", "source/lib", "package"]) fs.mkdirSync(join(work, folder), { recursive: true });
  fs.writeFileSync(join(work, "source/bin/ollama"), "#!/bin/sh\n");
  for (let i = 0; i < 10; i++) writeLibrary(join(work, `source/lib/${i}.so`), (megabytes * 1e6) / 10);
  const { stdout } = await sh("tar -cC source . | zstd -1 --long=27 -T0 | tee a.tar.zst | sha256sum; rm -r source");
  for (const name of ["dist", "config", "package.json"]) {
    fs.cpSync(join(root, name), join(work, "package", name), { recursive: true });
  }
  const pin = `${process.platform}-${process.arch} = { name = "a.tar.zst", sha256 = "${stdout.slice(0, 64)}" }`;
  const pins = fs
    .readFileSync(join(root, "pins.toml"), "utf8")
    .replace(/^url = .*/m, `url = "${url}"`)
    .replace(/^\[ollama\.files\][^[]*/m, `[ollama.files]\n${pin}\n`);
  fs.writeFileSync(join(work, "package/pins.toml"), pins);
  fs.writeFileSync(
    join(work, "peak.cjs"),
    'process.on("exit", () => console.error("peak", process.resourceUsage().maxRSS))',
  );
}

const server = createServer((_, response) => {
  response.setHeader("content-length", fs.statSync(join(work, "a.tar.zst")).size);
  fs.createReadStream(join(work, "a.tar.zst"), { highWaterMark: 2 ** 20 }).pipe(response);
}).listen(0, "127.0.0.1");
try {
  await once(server, "listening");
  const url = `http://127.0.0.1:${server.address().port}`;
  await prepare(url);
  const satyrn = '"$NODE" -r ./peak.cjs package/dist/satyrn.js';
  const tools = await timed(`mkdir peer; cd peer; curl -s --noproxy '*' -o a ${url}; sha256sum a; tar --zstd -xf a`);
  const sums = await timed("find peer -type f -exec sha256sum {} +");
  await sh("rm -r peer");
  const rows = [
    ["download, verify and unpack", await timed(`${satyrn} setup --no-model`), "curl, sha256sum, tar", tools],
    ["verify", await timed(`${satyrn} verify`), "sha256sum", sums],
  ];
  console.log(`| ${megabytes} MB archive | satyrn | peak memory | peer | its time | ratio |`);
  console.log("| --- | --: | --: | --- | --: | --: |");
  for (const [job, { seconds, memory }, peer, theirs] of rows) {
    const cells = [`${seconds.toFixed(1)} s`, `${Math.round(memory)} MB`, peer, `${theirs.seconds.toFixed(1)} s`];
    console.log(`| ${job} | ${cells.join(" | ")} | ${(seconds / theirs.seconds).toFixed(2)} |`);
  }
} finally {
  server.close();
  fs.rmSync(work, { recursive: true, force: true });
}
