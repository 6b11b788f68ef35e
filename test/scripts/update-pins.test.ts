import { readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { parse } from "smol-toml";
import { expect, test } from "vitest";
import { scratch } from "../support/cli.ts";
import { fileServer, sha256 } from "../support/file-server.ts";
import { ROOT } from "../support/release.ts";

const ORIGINAL = readFileSync(join(ROOT, "pins.toml"), "utf8");
const { ollama, node } = parse(ORIGINAL);
const NEXT_NODE = `${Number.parseInt(node.version, 10)}.99.0`;
const names = (release) => Object.values(release.files).map(({ name }) => name.replace(node.version, NEXT_NODE));
const sums = (listed, prefix = "") => listed.map((name) => `${sha256(name)}  ${prefix}${name}\n`).join("");

async function update(ollamaFiles, ...args) {
  const { url } = await fileServer({
    "/v9.0.0/sha256sum.txt": sums(ollamaFiles, "./"),
    "/index.json": JSON.stringify([{ version: "v99.0.0" }, { version: `v${NEXT_NODE}` }]),
    [`/v${NEXT_NODE}/SHASUMS256.txt`]: sums(names(node)),
  });
  const before = ORIGINAL.replace(ollama.url, url).replace(node.url, url);
  const file = join(scratch({ "pins.toml": before }), "pins.toml");
  const script = [join(ROOT, "scripts/update-pins.mjs"), "--file", file, "--ollama", "9.0.0", "--node", "latest"];
  const result = await execa(process.execPath, [...script, ...args], { reject: false });
  return { ...result, before, after: readFileSync(file, "utf8") };
}

test("versions, names and checksums change, and nothing else does", async () => {
  const { before, after } = await update(names(ollama));
  const pins = parse(after);
  expect([pins.ollama.version, pins.node.version]).toEqual(["9.0.0", NEXT_NODE]);
  const files = [pins.ollama, pins.node].flatMap((release) => Object.values(release.files));
  expect(files).toEqual([...names(ollama), ...names(node)].map((name) => ({ name, sha256: sha256(name) })));
  expect(before.split("\n").filter((line, at) => line !== after.split("\n")[at])).toHaveLength(files.length + 2);
});

test.each([
  ["a release that lacks a platform", names(ollama).slice(1), []],
  ["--check", names(ollama), ["--check"]],
])("%s fails and changes nothing", async (_, files, args) => {
  const { exitCode, before, after } = await update(files, ...args);
  expect([exitCode, after]).toEqual([1, before]);
});
