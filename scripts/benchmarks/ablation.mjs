// What each technique contributes: builds satyrn without it, and benches that on the tuning tasks which it bears on.
// Usage: node scripts/benchmarks/ablation.mjs MODEL [the first words of the rows to run]
import { execFileSync } from "node:child_process";
import { cpSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { printTable, ROOT, scratch } from "./support/harness.mjs";

const EDITS = ["across-*", "bug-*", "edit-*", "long-*"];
const ONE_STEP = [...EDITS, "new-*", "question-*", "re*", "settings-*", "shell-*"];

/** Each row replaces one piece of one source file. */
const ROWS = [
  ["the guide", ONE_STEP, "agent/prompts.ts", "return continues &&", "return false &&"],
  ["hanging up", [...EDITS, "question-*"], "agent/speaker.ts", "asking.isEnough?.(said.text)", "false"],
  ["opening at the definition", EDITS, "agent/guide/block.ts", "if (!item || item.members) return", "if (true) return"],
  ["showing only definitions", EDITS, "agent/context/compose.ts", "guided ? 0 :", "guided ? Infinity :"],
  ["renaming and removing by code", ["re*"], "agent/guide/kind.ts", "odds[best] > odds.edit + odds.fix", "false"],
  ["running the tests", ["bug-*"], "agent/checks.ts", "if (!command) return", "if (true) return"],
  [
    "keeping thinking off after a failure",
    ["project-red-tests"],
    "agent/guide/guide.ts",
    "if (this.isTracing) await",
    'if (!isFirst) this.tell([(await this.voice.ask({ effort: "medium", maxTokens: 400 })).thinking]);\nif (this.isTracing) await',
  ],
];

function build(file, old, replacement) {
  const folder = scratch();
  for (const name of ["src", "scripts", "config", "satyrn.ts", "package.json", "pins.toml", "tsconfig.json", "LICENSE"])
    cpSync(join(ROOT, name), join(folder, name), { recursive: true });
  symlinkSync(join(ROOT, "node_modules"), join(folder, "node_modules"), "junction");
  const source = readFileSync(join(folder, "src", file), "utf8");
  if (source.split(old).length !== 2) throw new Error(`src/${file} does not have this exactly once: ${old}`);
  writeFileSync(join(folder, "src", file), source.replace(old, replacement));
  execFileSync(process.execPath, [join(folder, "scripts", "build.mjs")]);
  return folder;
}

const [model, ...wanted] = process.argv.slice(2);
const rows = ROWS.filter(([name]) => wanted.length === 0 || wanted.some((words) => name.startsWith(words)));
const builds = rows.map(([, , ...change]) => build(...change));

function bench(folder, tasks) {
  const options = ["--suite", "tuning", "--warm", "--fresh", "--batch", "16", "--timeout", "120", "--json"];
  const args = [
    join(folder, "dist", "satyrn.js"),
    "bench",
    model,
    ...options,
    ...tasks.flatMap((id) => ["--task", id]),
  ];
  return JSON.parse(execFileSync(process.execPath, args, { stdio: ["ignore", "pipe", "inherit"] })).results;
}

const MEASURES = {
  solved: ({ passed }) => Number(passed),
  "read afresh": ({ usage }) => usage.read - usage.cached,
  written: ({ usage }) => usage.written,
  seconds: ({ seconds }) => seconds,
};

const whole = bench(ROOT, [...new Set(rows.flatMap(([, tasks]) => tasks))]);
console.log("Each cell gives the figure without the technique, and then with it.\n");
printTable(
  ["technique", "tasks", ...Object.keys(MEASURES)],
  rows.map(([name, tasks], at) => {
    const without = bench(builds[at], tasks);
    const sides = [without, whole.filter(({ task }) => without.some((other) => other.task === task))];
    const totals = (measure) => sides.map((runs) => Math.round(runs.reduce((sum, run) => sum + measure(run), 0)));
    return [name, without.length, ...Object.values(MEASURES).map((measure) => totals(measure).join(" → "))];
  }),
);
