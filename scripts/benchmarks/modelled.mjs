// Seconds per solved task with a model that makes no mistakes, for satyrn's native dialect and pi.
// A script replays each task's reference through `satyrn bench`, and its tokens are priced at a laptop's speeds.
// Usage: node scripts/benchmarks/modelled.mjs [SUITE] [more options of bench]
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { importSource, printTable, satyrn, scratch } from "./support/harness.mjs";
import { isWarmUp, openLaptop, TOKENS_A_SECOND, textOf } from "./support/laptop.mjs";

const [suite = "report", ...extra] = process.argv.slice(2);
const { loadSuite, mockServer, TESTS_PASS } = await importSource(
  "src/bench/suites/suite.ts",
  "src/agent/checks.ts",
  "test/support/mock-server.ts",
);

const tasks = await loadSuite(suite);
const projects = new Map(tasks.map((task) => [task, scratch()]));
for (const [task, folder] of projects) await task.prepare(folder);

/** What a read is for: the lines that will be edited in that file, or else all that it shows. */
function linesNeeded(task, { path, offset = 1, limit }) {
  const text = readFileSync(join(projects.get(task), path), "utf8");
  const edits = task.reference.steps.filter((step) => step.tool === "edit" && step.path === path);
  const lines = text.split("\n");
  if (edits.length === 0) return lines.slice(offset - 1, limit && offset - 1 + limit);
  return edits.flatMap(({ old }) => {
    const first = text.slice(0, text.indexOf(old)).split("\n").length - 1;
    return lines.slice(first, first + old.trimEnd().split("\n").length);
  });
}

/** The reference without the looking that the agent's first message has made needless. One rule serves both agents. */
function stepsLeft(task, given) {
  const { steps } = task.reference;
  const isKnown = (step) =>
    step.tool === "read" && linesNeeded(task, step).every((line) => given.includes(line.trim()));
  const leadsToKnown = (at) => {
    const end = steps.findIndex((step, index) => index > at && step.tool !== "read");
    const reads = steps.slice(at + 1, end < 0 ? undefined : end);
    return reads.length > 0 && reads.every(isKnown);
  };
  return steps.filter((step, at) => (step.tool === "search" ? !leadsToKnown(at) : !isKnown(step)));
}

const wordsOf = (text = "") => text.match(/[\w$]+|[^\w$]+/g) ?? [];

/** Where the edits only change one name, an agent that offers `rename` gets that call in place of them and their looking. */
function withRename(steps, tools) {
  const edits = steps.filter(({ tool }) => tool === "edit" || tool === "write");
  if (edits.length < 2 || !tools.some((tool) => tool.function.name === "rename")) return steps;
  const [before, after] = [wordsOf(edits[0].old), wordsOf(edits[0].new)];
  const at = before.findIndex((word, index) => word !== after[index]);
  const call = { tool: "rename", old: before[at], new: after[at] };
  const renamed = (text) => wordsOf(text).map((word) => (word === call.old ? call.new : word));
  const isRenaming = /^[a-z_]/i.test(call.old) && edits.every((edit) => renamed(edit.old).join("") === edit.new);
  return isRenaming ? [call, ...steps.slice(steps.indexOf(edits.at(-1)) + 1)] : steps;
}

/** Steps that need not wait for each other share a reply: reads in a row, and changes in a row. */
function turnsOf(steps) {
  const kindOf = (step) => ({ read: "look", edit: "change", write: "change" })[step?.tool];
  const turns = [];
  for (const step of steps) {
    if (kindOf(step) && kindOf(step) === kindOf(turns.at(-1)?.[0])) turns.at(-1).push(step);
    else turns.push([step]);
  }
  return turns;
}

/** The steps as calls to the tools that this agent offers. pi's edit takes all the changes to a file at once. */
function callsFor(steps, tools) {
  const offered = new Map(tools.map((tool) => [tool.function.name, tool.function.parameters.properties]));
  const calls = [];
  for (const { tool, ...given } of steps) {
    if (tool === "search" && !offered.has("search")) {
      calls.push({ name: "bash", arguments: { command: `rg -n ${JSON.stringify(given.pattern)} .` } });
    } else if (tool === "edit" && offered.get("edit").edits) {
      const same = calls.find((call) => call.name === "edit" && call.arguments.path === given.path);
      if (!same) calls.push({ name: "edit", arguments: { path: given.path, edits: [] } });
      (same ?? calls.at(-1)).arguments.edits.push({ oldText: given.old, newText: given.new });
    } else calls.push({ name: tool, arguments: given });
  }
  return calls;
}

function flawless(request) {
  if (isWarmUp(request)) return { content: "" };
  const given = textOf(request.messages.find(({ role }) => role === "user"));
  const task = tasks.find(({ prompt }) => given.includes(prompt));
  const turns = turnsOf(withRename(stepsLeft(task, given), request.tools));
  const turn = turns[request.messages.filter(({ role }) => role === "assistant").length];
  // The last run of the tests is needless when the change's own result says that they pass.
  const isTested =
    turn === turns.at(-1) && /test/.test(turn?.[0].command) && textOf(request.messages.at(-1)).includes(TESTS_PASS);
  return turn && !isTested ? { calls: callsFor(turn, request.tools) } : { content: task.reference.answer };
}

const cost = openLaptop();
const server = await mockServer(
  (request) => {
    const reply = flawless(request);
    return { ...reply, usage: cost(request, reply) };
  },
  { models: ["flawless"] },
);
const options = ["--base-url", server.url, "--context", "16k", "--suite", suite, "--warm", "--fresh", "--json"];
const agents = ["--agent", "satyrn:native", "--agent", "pi"];
const { rows } = JSON.parse(await satyrn(["bench", "flawless", ...options, ...agents, ...extra]));
await server.close();

const priced = (row) =>
  (row.seconds +
    (row.tokensRead - row.tokensReused) / TOKENS_A_SECOND.read +
    row.tokensWritten / TOKENS_A_SECOND.write) /
  row.passed;
console.log(`Modelled, warm, on the ${suite} suite: process time, plus tokens at 20 read and 5 written a second.\n`);
printTable(
  ["agent", "passed", "turns", "read afresh", "written", "process s", "modelled s per solved", "ratio to pi"],
  rows.map((row) => [
    row.agent,
    `${row.passed}/${row.runs}`,
    row.turns,
    row.tokensRead - row.tokensReused,
    row.tokensWritten,
    row.seconds.toFixed(1),
    priced(row).toFixed(1),
    (priced(row) / priced(rows.at(-1))).toFixed(2),
  ]),
);
