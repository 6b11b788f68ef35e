// What bootstrap.sh and bootstrap.ps1 do once they have a Node: install, build, link, set up and check.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { installPackages, readJson, root, sqliteWorks, startSqliteBuild } from "./packages.mjs";

const entry = join(root, "dist", "satyrn.js");
const args = process.argv.slice(2);

// What need not be done twice: the check of one model on one build, and a compile that has failed on one Node.
const recordPath = resolve(process.env.SATYRN_HOME || join(root, ".runtime"), "bootstrap.json");
const record = { ...readJson(recordPath), format: 1 };

function remember(facts) {
  mkdirSync(dirname(recordPath), { recursive: true });
  writeFileSync(recordPath, `${JSON.stringify(Object.assign(record, facts), null, 2)}\n`);
}

let step;
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
  process.on(signal, () => {
    // The terminal sends Ctrl+C to the step as well.
    if (!step) process.exit(130);
    else if (signal !== "SIGINT") step.kill(signal);
  });
}

/** Runs a script in this Node, and ends the bootstrap with its exit code if it fails. */
async function node(...argv) {
  step = spawn(process.execPath, argv, { stdio: "inherit" });
  const [code] = await once(step, "exit");
  step = undefined;
  if (code !== 0) process.exit(code ?? 130);
}

function report(command) {
  const { status, stdout } = spawnSync(process.execPath, [entry, command, "--json"], { stdio: ["ignore", "pipe", 2] });
  return status === 0 ? JSON.parse(stdout) : {};
}

/** How to start satyrn from the person's shell. A link that cannot be made has said why, and stops nothing. */
function link() {
  const { path, onPath } = report("install");
  if (onPath) return "satyrn";
  const quote = (text) => (/^[\w./:\\-]+$/.test(text) ? text : `"${text}"`);
  return path ? quote(path) : `${quote(process.execPath)} ${quote(entry)}`;
}

if (!installPackages()) {
  console.error("error: npm could not install satyrn's packages.\nCheck the connection, and run this again.");
  process.exit(1);
}
await node(join(root, "scripts", "build.mjs"));
if (args.includes("--help") || args.includes("-h")) {
  await node(entry, "setup", "--help");
  process.exit(0);
}

const compile = record.sqliteFailedOn !== process.version && !args.includes("--from") && !sqliteWorks();
const finishSqlite = compile ? startSqliteBuild() : undefined;
const satyrn = link();
await node(entry, "setup", ...args);

const { model, version } = args.includes("--no-model") ? {} : report("status");
const checked = `${model} on Ollama ${version}`;
if (model && record.checked === checked) {
  console.log(`${checked} has passed the check before. To repeat it: ${satyrn} check`);
} else if (model) {
  await node(entry, "check");
  remember({ checked });
}

if (finishSqlite) {
  await finishSqlite();
  if (!sqliteWorks()) {
    remember({ sqliteFailedOn: process.version });
    console.error("better-sqlite3 was not built, so run, task and index are off.");
    console.error(`To add them, install a C++ compiler, then run in ${root}: npm rebuild better-sqlite3`);
  }
}
console.log(model ? `\nReady. In a project's folder, type: ${satyrn} code` : `\nTo add a model, type: ${satyrn} setup`);
