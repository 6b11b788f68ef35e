// What the benchmarks have in common.
import { execFile } from "node:child_process";
import { mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { build } from "esbuild";

export const ROOT = fileURLToPath(new URL("../../..", import.meta.url));
export const ENTRY = join(ROOT, "dist", "satyrn.js");

const made = [];
process.on("exit", () => {
  for (const folder of made) rmSync(folder, { recursive: true, force: true });
});

export function scratch(parent = tmpdir()) {
  const folder = realpathSync(mkdtempSync(join(parent, "satyrn-benchmark-")));
  made.push(folder);
  return folder;
}

/** Imports TypeScript files of this checkout as one module. The bundle lies inside it, so that it finds config/. */
export async function importSource(...paths) {
  const { outputFiles } = await build({
    stdin: { contents: paths.map((path) => `export * from "./${path}";`).join("\n"), resolveDir: ROOT },
    bundle: true,
    format: "esm",
    platform: "node",
    packages: "external",
    write: false,
  });
  const file = join(scratch(join(ROOT, "dist")), "source.mjs");
  writeFileSync(file, outputFiles[0].text);
  return import(pathToFileURL(file));
}

export async function satyrn(args, options = {}) {
  const running = promisify(execFile)(process.execPath, [ENTRY, ...args], { maxBuffer: 1e9, ...options });
  running.child.stdin.end();
  running.child.stderr.pipe(process.stderr);
  return (await running).stdout;
}

export function median(values) {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
}

/** The median time of `work`, in milliseconds. */
export async function medianMs(runs, work) {
  const times = [];
  for (let run = 0; run < runs; run++) {
    const start = performance.now();
    await work();
    times.push(performance.now() - start);
  }
  return median(times);
}

export function printTable(heading, rows) {
  for (const cells of [heading, heading.map(() => "---"), ...rows]) console.log(`| ${cells.join(" | ")} |`);
}
