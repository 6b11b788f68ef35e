// Times the commands and the dashboard's pages with few runs stored and with 10,000, beside bare Node.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import Sqlite from "better-sqlite3";

const entry = fileURLToPath(new URL("../../dist/satyrn.js", import.meta.url));
const SIZES = [100, 10_000];
const idOf = (number) => number.toString(16).padStart(8, "0");

async function median(work) {
  const times = [];
  for (let round = 0; round < 5; round++) {
    const began = performance.now();
    await work();
    times.push(performance.now() - began);
  }
  return Math.round(times.sort((a, b) => a - b)[2]);
}

/** Each run has a failed attempt and a passed one, with 2 kB of evidence; there is a task for every ten runs. */
function fill(home, project, base, count) {
  const [runs, board] = ["runs.db", "board.db"].map((name) => new Sqlite(join(home, "runs", name)));
  const evidence = [
    { kind: "command", name: "npm test", passed: true, exitCode: 0, output: "ok 1 - it works\n".repeat(128) },
  ];
  const attempt = JSON.stringify({ commit: base, changes: [], answer: "Done.", reason: "", evidence });
  const order = JSON.stringify({ folder: ".", prompt: "Do it. ".repeat(50), limits: {}, base });
  const addRun = runs.prepare("INSERT INTO runs VALUES (?, ?, 'default', 'passed', ?, 60, ?, NULL, ?, ?)");
  const addAttempt = runs.prepare("INSERT INTO attempts VALUES (?, ?, ?, ?, 'satyrn', 'model', ?, 30, ?)");
  runs.transaction(() => {
    for (let number = 0; number < count; number++) {
      const id = idOf(number);
      addRun.run(id, project, new Date().toISOString(), `satyrn/task-${id}`, `Task ${number}`, order);
      addAttempt.run(id, 1, project, "default", "verifier", attempt);
      addAttempt.run(id, 2, project, "large", "passed", attempt);
    }
  })();
  const copy = board.prepare("INSERT INTO tasks (project, detail) SELECT project, detail FROM tasks WHERE id = 1");
  board.transaction(() => Array.from({ length: count / 10 }, () => copy.run()))();
  for (const database of [runs, board]) database.close();
}

async function measure(scratch, count) {
  const [home, cwd] = ["home", "project"].map((name) => join(scratch, `${name}-${count}`));
  mkdirSync(cwd);
  const options = { cwd, env: { ...process.env, SATYRN_HOME: home }, encoding: "utf8" };
  const git = (...args) => execFileSync("git", ["-c", "user.name=a", "-c", "user.email=a@localhost", ...args], options);
  const satyrn = (...args) => execFileSync(process.execPath, [entry, ...args], options);
  git("init", "-q");
  git("commit", "-q", "--allow-empty", "-m", "Start");
  satyrn("task", "add", "A task");
  satyrn("runs");
  fill(home, cwd, git("rev-parse", "HEAD").trim(), count);

  const times = { "bare Node": await median(() => execFileSync(process.execPath, ["-e", "0"], options)) };
  for (const command of ["runs", "runs stats", `runs show ${idOf(7)}`, "run --estimate", "task list"]) {
    times[`\`${command}\``] = await median(() => satyrn(...command.split(" ")));
  }
  const server = spawn(process.execPath, [entry, "dashboard"], { ...options, stdio: ["ignore", "pipe", "ignore"] });
  try {
    const { origin, search } = new URL(String((await once(server.stdout, "data"))[0]).trim());
    for (const path of ["/", "/board", "/tasks/1", "/runs", `/runs/${idOf(7)}`]) {
      times[`page \`${path}\``] = await median(async () => {
        const response = await fetch(origin + path + search);
        if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
        await response.text();
      });
    }
  } finally {
    if (server.kill()) await once(server, "exit");
  }
  return times;
}

const scratch = realpathSync(mkdtempSync(join(tmpdir(), "satyrn-benchmark-")));
try {
  const [few, many] = [await measure(scratch, SIZES[0]), await measure(scratch, SIZES[1])];
  console.log(`| median ms | ${SIZES.map((size) => `${size} runs`).join(" | ")} |\n| --- | --: | --: |`);
  for (const name of Object.keys(few)) console.log(`| ${name} | ${few[name]} | ${many[name]} |`);
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
