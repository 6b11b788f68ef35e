import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { afterAll } from "vitest";

export const ENTRY = fileURLToPath(new URL("../../dist/satyrn.js", import.meta.url));

const made = [];
afterAll(() => {
  for (const folder of made) rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
});

/** A folder that holds `files` (path to content), removed after the test file. */
export function scratch(files = {}) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "satyrn-test-")));
  made.push(folder);
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  return folder;
}

/** Runs the built command, with a .runtime of its own unless `home` is given. */
export function satyrn(args, { home = scratch(), cwd = scratch(), env = {}, ...options } = {}) {
  return execa(process.execPath, [ENTRY, ...args], {
    cwd,
    env: { SATYRN_HOME: home, NO_COLOR: "1", ...env },
    stdin: options.input === undefined ? "ignore" : "pipe",
    reject: false,
    ...options,
  });
}

export function jsonLines(text) {
  return text
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));
}
