// How often `index search` finds the file that answers a question, beside ripgrep. It needs a real embedding model, and
// downloads the default one if none is installed.
// Usage: node scripts/benchmarks/index-recall.mjs [FOLDER]   (FOLDER keeps the copy and its index for another run)
import { spawnSync } from "node:child_process";
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { rgPath } from "@vscode/ripgrep";
import { importSource, median, printTable, ROOT, satyrn, scratch } from "./support/harness.mjs";

const readJson = (...parts) => JSON.parse(readFileSync(join(ROOT, ...parts), "utf8"));
const { package: name, version, questions } = readJson("scripts", "benchmarks", "index-questions.json");
if (readJson("node_modules", name, "package.json").version !== version) {
  console.error(`The questions were written for ${name} ${version}; check that their files still answer them.`);
}
const cwd = process.argv[2] ?? scratch();
cpSync(join(ROOT, "node_modules", name, "lib"), cwd, { recursive: true, force: false });
const built = JSON.parse(await satyrn(["index", "build", ".", "--yes", "--json"], { cwd }));
if (built.embedded < built.passages) throw new Error("There is no embedding model. Run: satyrn setup");

/** From each file to its count of matching lines. */
function counts(pattern) {
  const { stdout } = spawnSync(rgPath, ["-ic", "--path-separator=/", "-e", pattern, "."], { cwd, encoding: "utf8" });
  return new Map([...stdout.matchAll(/^\.\/(.*):(\d+)$/gm)].map(([, path, count]) => [path, Number(count)]));
}

const ranked = (scores) => [...scores].sort((a, b) => b[1] - a[1] || a[0].localeCompare(b[0])).map(([path]) => path);
const { anyTermOf } = await importSource("src/tools/index/terms.ts");

/** Ripgrep does not rank, so files are put in order of how many of the words they have, then of matching lines. */
function byQuestionWords({ question }) {
  const scores = new Map();
  for (const word of anyTermOf(question).match(/(?<=")\w+(?=")/g)) {
    for (const [path, count] of counts(word)) scores.set(path, (scores.get(path) ?? 0) + 1e6 + count);
  }
  return ranked(scores);
}

const index =
  (...flags) =>
  async ({ question }) => {
    const found = JSON.parse(await satyrn(["index", "search", question, "--json", "-n", "50", ...flags], { cwd }));
    if (found.warning) throw new Error(found.warning);
    return [...new Set(found.hits.map(({ path }) => path.replaceAll("\\", "/")))];
  };

const methods = {
  "`index search`": index(),
  "`--only words`": index("--only", "words"),
  "`--only meaning`": index("--only", "meaning"),
  "ripgrep, the question's words": byQuestionWords,
  "ripgrep, a guessed pattern": ({ pattern }) => ranked(counts(pattern)),
};

const rows = [];
for (const [method, search] of Object.entries(methods)) {
  const [ranks, times] = [[], []];
  for (const asked of questions) {
    const began = performance.now();
    ranks.push((await search(asked)).findIndex((path) => asked.files.includes(path)) + 1 || Infinity);
    times.push(performance.now() - began);
  }
  const within = (most) => ranks.filter((rank) => rank <= most).length;
  rows.push([method, within(1), within(3), within(5), `${Math.round(median(times))} ms`]);
}
console.log(
  `${questions.length} questions on ${name} ${version}: ${built.files} files, ${built.passages} passages, ${built.model}\n`,
);
printTable(["method", "first file", "first 3", "first 5", "median time"], rows);
