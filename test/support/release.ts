import {
  chmodSync,
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { parse, stringify } from "smol-toml";
import { create } from "tar";
import { onTestFinished } from "vitest";
import { scratch } from "./cli.ts";
import { sha256 } from "./file-server.ts";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const PLATFORM = `${process.platform}-${process.arch}`;

/** A .tgz of `files`. Those that begin with #! can be run. */
export function tgz(files) {
  const folder = scratch(files);
  for (const [path, content] of Object.entries(files)) {
    if (String(content).startsWith("#!")) chmodSync(join(folder, path), 0o755);
  }
  const file = join(scratch(), "archive.tgz");
  create({ file, cwd: folder, gzip: { level: 1 }, sync: true }, readdirSync(folder));
  return readFileSync(file);
}

/** An archive laid out like Ollama's, around the fake program. */
export function fakeRelease(extra = {}) {
  return tgz({
    "bin/ollama": `#!/bin/sh\nexec "${process.execPath}" "\${0%/*}/fake.cjs" "$@"\n`,
    "bin/fake.cjs": readFileSync(join(ROOT, "test/fixtures/fake-ollama.cjs")),
    "lib/ollama/libggml.so": "a library",
    ...extra,
  });
}

/** A copy of the built package. No flag or variable replaces a checksum, so a test with its own archive needs one. */
export function packageCopy() {
  const root = scratch();
  for (const name of ["dist", "package.json", "pins.toml"])
    cpSync(join(ROOT, name), join(root, name), { recursive: true });
  for (const name of ["config", "node_modules"]) symlinkSync(join(ROOT, name), join(root, name));
  return root;
}

export function editPins(root, edit) {
  const pins = parse(readFileSync(join(root, "pins.toml"), "utf8"));
  edit(pins);
  writeFileSync(join(root, "pins.toml"), stringify(pins));
}

/** Pins `archive` as this platform's Ollama with no fallback, and returns its path on a mirror. */
export function pinOllama(root, archive, version = "0.40.18") {
  editPins(root, ({ ollama }) => {
    Object.assign(ollama, { version, conda: {} });
    ollama.files[PLATFORM] = { name: "ollama.tgz", sha256: sha256(archive) };
  });
  return `/v${version}/ollama.tgz`;
}

/** A .runtime whose every source is `mirror`, and a way to run the package at `root` on it. */
export function installation(root, mirror, { home = scratch(), settings = {} } = {}) {
  const mirrors = { ollama: mirror, node: mirror, registry: mirror, huggingface: mirror };
  const person = scratch();
  const path = join(home, "settings.toml");
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, stringify({ port: 0, ...settings, mirrors }));
  const run = (args, { env, ...options } = {}) =>
    execa(process.execPath, [join(root, "dist/satyrn.js"), ...args], {
      env: { SATYRN_HOME: home, HOME: person, NO_COLOR: "1", ...env },
      stdin: "ignore",
      reject: false,
      ...options,
    });
  const json = async (...args) => JSON.parse((await run([...args, "--json"])).stdout);
  onTestFinished(async () => {
    if (existsSync(join(home, "server", "process.json"))) await run(["stop"]);
  });
  return { home, run, json };
}
