// Whole requests through the built command, each at two sizes, against a scripted model that answers at once.
// The larger size is ten times the smaller, so a ratio of 10 or less is linear growth.
// Usage: node scripts/benchmarks/scale.mjs [a word of the jobs to run]
import { execFile, execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { ENTRY, importSource, medianMs, printTable, scratch } from "./support/harness.mjs";
import { isWarmUp } from "./support/laptop.mjs";
import { grow, source } from "./support/project.mjs";

const { mockServer } = await importSource("test/support/mock-server.ts");
const work = scratch();
const [peakScript, peakFile] = [join(work, "peak.cjs"), join(work, "peak")];
writeFileSync(
  peakScript,
  `process.on("exit", () => require("fs").writeFileSync(${JSON.stringify(peakFile)}, "" + process.resourceUsage().maxRSS))`,
);

const calling = (name, given) => ({ calls: [{ name, arguments: given }] });
const inOnePiece = (content) => ({ raw: `${JSON.stringify({ message: { content }, done: true })}\n` });

/** Runs the command, which must succeed and print `proof`, and gives its time and peak memory. */
async function measure({ cwd, home }, args, proof, input = "") {
  const ms = await medianMs(1, async () => {
    const env = { ...process.env, SATYRN_HOME: home };
    const running = promisify(execFile)(process.execPath, ["-r", peakScript, ENTRY, ...args], {
      cwd,
      env,
      maxBuffer: 1e9,
    });
    running.child.stdin.end(input);
    if (!(await running).stdout.includes(proof)) throw new Error(`satyrn ${args[0]} did not print ${proof}`);
  });
  return { ms, megabytes: readFileSync(peakFile, "utf8") / 1000 };
}

/** One request, in which the model gives `replies` and then finishes. */
async function request(place, prompt, replies, { flags = [], proof = "Finished.", input } = {}) {
  let step = 0;
  const server = await mockServer((body) => {
    // Two thousand prompts would otherwise stay in memory.
    server.requests.length = server.log.length = 0;
    return isWarmUp(body) ? "" : (replies[step++] ?? "Finished.");
  });
  const args = ["code", "--base-url", server.url, "-m", "mock", "--context", "32k", "--json", ...flags, "-p", prompt];
  return measure(place, args, proof, input).finally(server.close);
}

const project = scratch();
let grown = 0;

/** Each yields the name and the measure of what it does at size `n`. */
const JOBS = {
  async *repository(place, n) {
    const files = 10_000 * n;
    grow(project, grown, files);
    grown = files;
    execFileSync("git", ["init", "-q"], { cwd: project });
    const there = { ...place, cwd: project };
    const edit = calling("edit", { path: "p0/d0/f7.py", old: "NAME_7 = 1", new: "NAME_7 = 2" });
    const steps = [calling("search", { pattern: "NAME_7 " }), edit, calling("bash", { command: "touch made" })];
    const size = "10,000 and 100,000 files";
    yield [`a question about a name, ${size}`, await request(there, "Where is NAME_7 set?", [])];
    yield [`search, edit and a command, ${size}`, await request(there, "Set NAME_7 to 2.", steps, { proof: '"made"' })];
    yield [`undo of that, ${size}`, await measure(there, ["undo"], "f7.py")];
  },
  async *conversation(place, n) {
    const steps = 200 * n;
    writeFileSync(join(place.cwd, "long.py"), source(steps * 10));
    const reads = Array.from({ length: steps }, (_, at) =>
      calling("read", { path: "long.py", offset: at * 10 + 1, limit: 10 }),
    );
    const size = "200 and 2,000 steps";
    yield [`a conversation of ${size}`, await request(place, "Read the module.", reads)];
    yield [`--continue after ${size}`, await request(place, "Thanks.", [], { flags: ["--continue"] })];
    yield [`history show, ${size}`, await measure(place, ["history", "show"], "Thanks.")];
  },
  async *output(place, n) {
    const flood = calling("bash", { command: `yes 'a line of a build log' | head -c ${n}0000000; echo END$((1+1))` });
    const options = { flags: ["--mode", "full"], proof: "END2" };
    yield ["a command that prints 10 and 100 MB", await request(place, "Build it.", [flood], options)];
    const input = "a line of a build log\n".repeat(n * 450_000);
    yield ["9.9 and 99 MB piped in", await request(place, "What failed?", [], { input })];
  },
  async *reply(place, n) {
    const content = source(22_000 * n);
    const printed = `<tool_call>${JSON.stringify({ name: "write", arguments: { path: "big.py", content } })}</tool_call>`;
    const options = { proof: '"changed":["big.py"]' };
    yield ["a printed call of 0.5 and 5 MB", await request(place, "Write it.", [inOnePiece(printed)], options)];
    const edit = calling("edit", { path: "big.py", old: "return value + 777\n", new: "return 0\n" });
    yield ["an edit to a file of 0.5 and 5 MB", await request(place, "Zero step_777 in big.py.", [edit], options)];
  },
};

const rows = new Map();
for (const [name, job] of Object.entries(JOBS)) {
  if (!name.includes(process.argv[2] ?? "")) continue;
  for (const n of [1, 10]) {
    for await (const [what, cost] of job({ cwd: scratch(), home: scratch() }, n))
      rows.set(what, [...(rows.get(what) ?? []), cost]);
  }
}
printTable(
  ["job", "smaller, s", "larger, s", "ratio", "peak memory, MB"],
  [...rows].map(([what, [small, large]]) => [
    what,
    ...[small, large].map(({ ms }) => (ms / 1000).toFixed(2)),
    (large.ms / small.ms).toFixed(1),
    [small, large].map(({ megabytes }) => megabytes.toFixed(0)).join(" and "),
  ]),
);
