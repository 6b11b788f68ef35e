// Times the file tools and checkpoints beside ripgrep and git. Usage: node scripts/benchmarks/files.mjs [files in the large tree]
import { execFileSync } from "node:child_process";
import {
  appendFileSync,
  linkSync,
  mkdirSync,
  mkdtempSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { rgPath } from "@vscode/ripgrep";
import { build } from "esbuild";

const root = fileURLToPath(new URL("../..", import.meta.url));
const scratch = realpathSync(mkdtempSync(join(tmpdir(), "satyrn-bench-")));
process.env.SATYRN_HOME = join(scratch, "home");

async function load() {
  const modules = ["checkpoints/checkpoints", "search", "edit/match", "edit/closest"];
  const outfile = join(scratch, "files.mjs");
  symlinkSync(join(root, "node_modules"), join(scratch, "node_modules"), "junction");
  await build({
    stdin: {
      contents: modules.map((name) => `export * from "./src/workspace/${name}.ts";`).join(""),
      resolveDir: root,
    },
    bundle: true,
    packages: "external",
    platform: "node",
    format: "esm",
    outfile,
  });
  return import(pathToFileURL(outfile));
}

async function median(runs, work) {
  const times = [];
  for (let run = 0; run < runs; run++) {
    const start = performance.now();
    await work();
    times.push(performance.now() - start);
  }
  return `${times.sort((a, b) => a - b)[runs >> 1].toFixed(1)} ms`;
}

async function row(job, runs, ours, peer = "", theirs = undefined) {
  console.log(`| ${job} | ${await median(runs, ours)} | ${peer} | ${theirs ? await median(runs, theirs) : ""} |`);
}

const source = (lines) =>
  Array.from({ length: lines / 2 }, (_, n) => `def step_${n}(value):\n    return value + ${n}\n`).join("");

function grow(folder, from, to) {
  const body = source(20);
  const pathOf = (n) => join(folder, `p${Math.floor(n / 1000)}`, `d${Math.floor(n / 25)}`, `f${n}.py`);
  for (let n = from; n < to; n++) {
    if (n % 25 === 0) mkdirSync(dirname(pathOf(n)), { recursive: true });
    // Past the size that is checkpointed, hard links serve as well and are far quicker to make.
    if (n >= 20_000) linkSync(pathOf(n % 20_000), pathOf(n));
    else writeFileSync(pathOf(n), `NAME_${n} = 1\n${body}`);
  }
}

async function checkpoints({ openCheckpoints }, folder, count) {
  const env = { ...process.env, GIT_DIR: join(scratch, `git-${count}`), GIT_WORK_TREE: folder };
  const git = (...args) => execFileSync("git", args, { cwd: folder, env });
  const touch = () => appendFileSync(join(folder, "p0", "d0", "f0.py"), "x = 1\n");
  const commit = () => [touch(), git("add", "-A"), git("write-tree")];
  const peer = "git add and write-tree";
  git("init", "-q");
  const own = openCheckpoints(folder);
  await row(`first checkpoint, ${count} files`, 1, () => own.begin("turn"), peer, commit);
  await row(`later checkpoint, ${count} files`, 7, () => own.begin("turn", touch()), peer, commit);
  await own.end();
  await row(`the same, with the store read afresh`, 5, () => openCheckpoints(folder).prepare());
  await row(`undo, ${count} files`, 1, () => own.undo());
}

try {
  const satyrn = await load();
  const folder = join(scratch, "project");
  const large = Number(process.argv[2] ?? 100_000);
  const rg =
    (...args) =>
    () =>
      execFileSync(rgPath, [...args, "."], { cwd: folder, maxBuffer: 1e9 });
  console.log("| job | satyrn | peer | its time |\n| --- | --: | --- | --: |");
  grow(folder, 0, 25);
  await checkpoints(satyrn, folder, 25);
  await row("list 25 files", 5, () => satyrn.listFiles(folder), "rg --files", rg("--files"));
  grow(folder, 25, 20_000);
  await checkpoints(satyrn, folder, 20_000);
  grow(folder, 20_000, large);
  await row(`list ${large} files`, 3, () => satyrn.listFiles(folder), "rg --files", rg("--files"));
  const search = () => satyrn.searchText(folder, { patterns: ["NAME_777 "], limit: 200 });
  await row(`search ${large} files`, 3, search, "rg", rg("NAME_777 "));
  for (const lines of [2000, 20_000, 200_000]) {
    const text = source(lines);
    const edit = { old: "def step_777(value):\n\treturn value+777", new: "def step_777(value):\n\treturn 0" };
    await row(`loose edit, ${lines} lines`, 3, () => satyrn.matchEdit(text, edit));
    await row(`closest lines, ${lines} lines`, 3, () => satyrn.closestLines(text.split("\n"), edit.new));
  }
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
