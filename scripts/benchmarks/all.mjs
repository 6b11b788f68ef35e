// Runs every benchmark that needs no model and no download, one at a time, and prints their tables as one Markdown page.
// Usage: node scripts/benchmarks/all.mjs [NAME...]   (run it on a quiet machine)
import { execFileSync, spawnSync } from "node:child_process";
import { availableParallelism, cpus } from "node:os";
import { join } from "node:path";
import { ROOT } from "./support/harness.mjs";

/** A script's name, its heading, and its arguments. */
const BENCHMARKS = [
  ["start", "Starting a command"],
  ["terminal", "The conversation at a terminal"],
  ["scale", "Whole requests at two sizes"],
  ["files", "File tools and checkpoints"],
  ["guard", "The guard and the sandbox"],
  ["recovery", "Recovery of tool calls"],
  ["runs", "Runs, the board and the dashboard"],
  ["index-scale", "The index"],
  ["install", "Installing and verifying", "300"],
];

const wanted = process.argv.slice(2);
const names = BENCHMARKS.map(([name]) => name);
const unknown = wanted.find((name) => !names.includes(name));
if (unknown) {
  console.error(`There is no benchmark "${unknown}".\nChoose from: ${names.join(", ")}.`);
  process.exit(2);
}

execFileSync(process.execPath, [join(ROOT, "scripts", "build.mjs")], { stdio: "inherit" });
console.log(
  `${cpus()[0].model}, ${availableParallelism()} threads, ${process.platform}, Node ${process.versions.node}`,
);
for (const [name, heading, ...args] of BENCHMARKS) {
  if (wanted.length > 0 && !wanted.includes(name)) continue;
  console.log(`\n## ${heading}\n`);
  const began = performance.now();
  const script = join(ROOT, "scripts", "benchmarks", `${name}.mjs`);
  const { status } = spawnSync(process.execPath, [script, ...args], { stdio: "inherit" });
  console.error(
    `(${name} ${status === 0 ? "took" : "failed after"} ${Math.round((performance.now() - began) / 1000)} s)`,
  );
  if (status !== 0) process.exitCode = 1;
}
