// Process start to first request, and peak memory, for one unattended request that a mock answers at once.
// Usage: node scripts/benchmarks/beside-pi.mjs [RUNS]
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { ENTRY, importSource, median, printTable, scratch } from "./support/harness.mjs";
import { isWarmUp } from "./support/laptop.mjs";

const RUNS = Number(process.argv[2] ?? 9);
const PROMPT = "What does add.py do?";
const source = await importSource(
  "src/base/progress.ts",
  "src/config/settings.ts",
  "src/launchers/launch.ts",
  "src/launchers/registry.ts",
  "src/model/connect.ts",
  "test/support/mock-server.ts",
);

let onRequest = () => {};
const server = await source.mockServer(async (request) => {
  if (!isWarmUp(request)) await onRequest();
  return "It adds two numbers.";
});
const folder = scratch();
writeFileSync(join(folder, "add.py"), "def add(a, b):\n    return a + b\n");

// pi starts bare, as its own users start it: no sandbox, and no satyrn in front of it.
const pi = await source.prepareLaunch(source.findLauncher("pi"), {
  folder,
  home: scratch(),
  settings: source.loadSettings({ flags: { agent: "pi", mode: "full" } }),
  model: (await source.connectModel({ provider: "ollama", url: server.url })).info,
  request: { prompt: PROMPT },
  progress: source.silent,
});
const own = [ENTRY, "code", "--base-url", server.url, "--model", "mock", "-p", PROMPT];
const env = { ...process.env, SATYRN_HOME: scratch() };
const agents = [...new Set([process.execPath, pi.argv[0]])]
  .map((node) => ({ name: "satyrn", argv: [node, ...own], env }))
  .concat({ name: "pi", ...pi })
  .map((agent) => ({ ...agent, times: [], peaks: [] }));

function start({ argv: [file, ...args], env }) {
  const child = spawn(file, args, { cwd: folder, env, stdio: ["ignore", "ignore", "inherit"] });
  const ended = once(child, "exit").then(([code]) => {
    if (code !== 0) throw new Error(`${args[0]} ended with ${code}`);
  });
  return { child, ended };
}

async function timeToRequest(agent) {
  const began = performance.now();
  let first;
  onRequest = () => (first ??= performance.now() - began);
  await start(agent).ended;
  return first;
}

function treeMegabytes(pid) {
  const listed = execFileSync("ps", ["-A", "-o", "pid=,ppid=,rss="], { encoding: "utf8" }).trim().split("\n");
  const all = listed.map((line) => line.trim().split(/\s+/).map(Number));
  const family = new Set([pid]);
  for (const member of family) for (const [child, parent] of all) if (parent === member) family.add(child);
  return (all.reduce((total, [one, , kib]) => total + (family.has(one) ? kib : 0), 0) * 1024) / 1e6;
}

/** Sampling takes CPU, so memory has runs of its own. */
async function peakMemory(agent) {
  onRequest = () => sleep(100);
  const { child, ended } = start(agent);
  let peak = 0;
  for (; child.exitCode === null && child.signalCode === null; await sleep(5))
    peak = Math.max(peak, treeMegabytes(child.pid));
  await ended;
  return peak;
}

for (const agent of agents) await timeToRequest(agent);
for (let run = 0; run < RUNS; run++) for (const agent of agents) agent.times.push(await timeToRequest(agent));
for (let run = 0; run < 3; run++) for (const agent of agents) agent.peaks.push(await peakMemory(agent));
await server.close();

const peer = agents.at(-1);
printTable(
  ["agent", "Node", `start to first request, median of ${RUNS}`, "ratio to pi", "peak memory", "ratio to pi"],
  agents.map(({ name, argv, times, peaks }) => [
    name,
    execFileSync(argv[0], ["--version"], { encoding: "utf8" }).trim(),
    `${Math.round(median(times))} ms`,
    (median(times) / median(peer.times)).toFixed(2),
    `${Math.round(median(peaks))} MB`,
    (median(peaks) / median(peer.peaks)).toFixed(2),
  ]),
);
