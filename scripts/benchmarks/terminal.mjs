// Measures the conversation in a pseudo-terminal, beside bare Node. Needs a built dist, and /proc for the CPU rows.
import { once } from "node:events";
import { appendFileSync, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { spawn } from "@lydell/node-pty";

const ENTRY = fileURLToPath(new URL("../../dist/satyrn.js", import.meta.url));
const ROUNDS = 5;
const STEPS = 2000;
const [home, cwd] = ["home", "project"].map((name) => mkdtempSync(join(tmpdir(), `satyrn-${name}-`)));

/** Answers "slowly" at five tokens a second without end, and all else at once. */
const server = createServer(async (request, response) => {
  const body = await text(request);
  if (request.url !== "/api/chat") return response.end(JSON.stringify({ models: [], capabilities: ["tools"] }));
  const say = (content, done) => response.write(`${JSON.stringify({ message: { content }, done })}\n`);
  const isSlow = JSON.parse(body).messages.at(-1)?.content.includes("slowly");
  for (let word = 0; isSlow && !response.destroyed; word++) {
    say(`word${word} `, false);
    await sleep(200);
  }
  say("A **short** answer.", true);
  response.end();
});
await once(server.listen(0, "127.0.0.1"), "listening");
const CODE = [
  ENTRY,
  "code",
  "--base-url",
  `http://127.0.0.1:${server.address().port}`,
  "-m",
  "mock",
  "--context",
  "8k",
];

function start(args) {
  const child = spawn(process.execPath, args, { cwd, cols: 100, rows: 30, env: { ...process.env, SATYRN_HOME: home } });
  const exited = new Promise((resolve) => child.onExit(resolve));
  const msUntil = (part) => {
    const from = performance.now();
    return new Promise((resolve) => child.onData((data) => data.includes(part) && resolve(performance.now() - from)));
  };
  const end = () => {
    child.kill("SIGTERM");
    return exited;
  };
  return { child, msUntil, end };
}

async function medianUntil(args, part) {
  const times = [];
  for (let round = 0; round < ROUNDS; round++) {
    const program = start(args);
    times.push(await program.msUntil(part));
    await program.end();
  }
  return `${Math.round(times.sort((a, b) => a - b)[ROUNDS >> 1])} ms`;
}

async function cpuShare(pid) {
  if (!existsSync(`/proc/${pid}/schedstat`)) return "needs /proc";
  const nanoseconds = () => Number.parseInt(readFileSync(`/proc/${pid}/schedstat`, "utf8"), 10);
  const before = nanoseconds();
  await sleep(4000);
  return `${((nanoseconds() - before) / 4e7).toFixed(1)}% of a core`;
}

const rows = [
  ["bare Node prints a line", await medianUntil(["-e", "console.log('up')"], "up")],
  ["the editor takes keys", await medianUntil(CODE, "›")],
  ["the conversation is open", await medianUntil(CODE, "% of")],
];

const program = start(CODE);
// Until the terminal is in raw mode, it would turn Enter into a new line.
await program.msUntil("% of");
program.child.write("hello\r");
await program.msUntil("Done in");
await sleep(1000);
rows.push(["idle", await cpuShare(program.child.pid)]);
const log = join(home, "conversations", readdirSync(join(home, "conversations"))[0]);
const step = readFileSync(log, "utf8")
  .match(/^\{"type":"(user|message|assistant|result)".*\n/gm)
  .join("");
program.child.write("answer slowly\r");
await program.msUntil("word3");
rows.push(["streaming five tokens a second", await cpuShare(program.child.pid)]);
program.child.write("\x1b");
rows.push(["Escape has ended the turn", `${Math.round(await program.msUntil("Interrupted"))} ms`]);
await program.end();

appendFileSync(log, step.repeat(STEPS));
rows.push([`a conversation of ${STEPS} steps is resumed`, await medianUntil([...CODE, "--continue"], "Resumed")]);

console.log(["| what | measured |", "| --- | --: |", ...rows.map((row) => `| ${row.join(" | ")} |`)].join("\n"));
server.close();
server.closeAllConnections();
for (const folder of [home, cwd]) rmSync(folder, { recursive: true });
