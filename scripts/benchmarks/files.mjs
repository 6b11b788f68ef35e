// Times the file tools and checkpoints beside ripgrep and git. Usage: node scripts/benchmarks/files.mjs [files in the large tree]
import { execFileSync } from "node:child_process";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { rgPath } from "@vscode/ripgrep";
import { importSource, medianMs, scratch } from "./support/harness.mjs";
import { grow, source } from "./support/project.mjs";

const work = scratch();
process.env.SATYRN_HOME = join(work, "home");
const modules = ["checkpoints/checkpoints", "search", "edit/match", "edit/closest"];
const satyrn = await importSource(...modules.map((name) => `src/workspace/${name}.ts`));

const median = async (runs, job) => `${(await medianMs(runs, job)).toFixed(1)} ms`;

async function row(job, runs, ours, peer = "", theirs = undefined) {
  console.log(`| ${job} | ${await median(runs, ours)} | ${peer} | ${theirs ? await median(runs, theirs) : ""} |`);
}

async function checkpoints({ openCheckpoints }, folder, count) {
  const env = { ...process.env, GIT_DIR: join(work, `git-${count}`), GIT_WORK_TREE: folder };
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

const folder = join(work, "project");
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
