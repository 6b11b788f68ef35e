// How long each quick command takes beyond bare Node's own start, in a .runtime that holds nothing yet.
// Usage: node scripts/benchmarks/start.mjs [RUNS]
import { execFileSync } from "node:child_process";
import { ENTRY, median, medianMs, printTable, scratch } from "./support/harness.mjs";

const RUNS = Number(process.argv[2] ?? 11);
const COMMANDS = [
  [["--help"], 40],
  [["status"], 100],
  [["models"], 100],
  [["code", "--help"]],
  [["config", "show"]],
  [["config", "explain", "git status"]],
  [["history"]],
  [["runs"]],
  [["completion", "bash"]],
];

const options = { cwd: scratch(), env: { ...process.env, SATYRN_HOME: scratch() }, stdio: "ignore" };
const time = (args) => medianMs(1, () => execFileSync(process.execPath, args, options));

// Each run has a bare start beside it, so that a change in the machine's load falls on both.
const bare = [];
const rows = [];
for (const [args, target] of COMMANDS) {
  const extra = [];
  for (let run = 0; run < RUNS; run++) {
    bare.push(await time(["-e", ""]));
    extra.push((await time([ENTRY, ...args])) - bare.at(-1));
  }
  rows.push([`satyrn ${args.join(" ")}`, median(extra).toFixed(0), target ?? ""]);
}
printTable(["command", `ms over bare Node's ${median(bare).toFixed(0)}`, "target"], rows);
