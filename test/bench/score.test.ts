import fc from "fast-check";
import { expect, test } from "vitest";
import { printsRoot } from "../../src/bench/check.ts";
import { htmlReport } from "../../src/bench/report/html.ts";
import { markdownReport } from "../../src/bench/report/markdown.ts";
import { schedule } from "../../src/bench/schedule.ts";
import { passInterval, score } from "../../src/bench/score.ts";

const result = (agent, task, passed, seconds, more = {}) => ({
  ...{
    agent,
    model: "m",
    task,
    steps: "one",
    run: 1,
    passed,
    tries: 1,
    timedOut: false,
    seconds,
    turns: 1,
    repaired: 0,
  },
  usage: { read: 10, cached: 4, written: 2 },
  timing: { loadMs: 0, readMs: 100, writeMs: 200 },
  conditions: { temperature: 0.2, thinking: "off" },
  ...more,
});

const RESULTS = [
  result("satyrn", "a", true, 2),
  result("satyrn", "b", true, 4, { steps: "several" }),
  result("aider", "a", true, 10),
  result("aider", "b", false, 20, { steps: "several", timedOut: true }),
  result("pi", "a", false, 1),
];

test("seconds per solved task counts the time of failures, and is none when nothing passed", () => {
  expect(score(RESULTS).rows).toMatchObject([
    { agent: "satyrn", runs: 2, passed: 2, secondsPerSolved: 3, oneStep: { runs: 1, passed: 1 } },
    { agent: "aider", passed: 1, secondsPerSolved: 30, timedOut: 1 },
    { agent: "pi", passed: 0, secondsPerSolved: null },
  ]);
});

test("satyrn is compared with each peer, and the best is one that solved something", () => {
  expect(score(RESULTS).comparisons).toMatchObject([
    { peer: "aider", best: true, secondsPerSolvedRatio: 0.1, bothSolved: 1, bothSolvedRatio: 0.2 },
    { peer: "pi", best: false, secondsPerSolvedRatio: null, bothSolved: 0, bothSolvedRatio: null },
  ]);
});

test("unequal sampling is found", () => {
  expect(score(RESULTS).sameConditions).toBe(true);
  expect(score([...RESULTS, result("codex", "a", true, 1, { conditions: { thinking: "off" } })]).sameConditions).toBe(
    false,
  );
});

test("the interval is Wilson's", () => {
  expect(passInterval(12, 16).map((bound) => bound.toFixed(3))).toEqual(["0.505", "0.898"]);
  expect(passInterval(0, 6).map((bound) => bound.toFixed(2))).toEqual(["0.00", "0.39"]);
});

test("the schedule holds each run once, and turns round", () => {
  const order = schedule(["A", "B"], [1, 2], { runs: 1, batch: 1 });
  expect(order.map(({ agent, task }) => agent + task)).toEqual(["A1", "B1", "B2", "A2"]);
  const some = fc.integer({ min: 1, max: 6 });
  const holdsEachOnce = (agents, tasks, runs, batch) => {
    const all = schedule([...Array(agents).keys()], [...Array(tasks).keys()], { runs, batch });
    expect(all).toHaveLength(agents * tasks * runs);
    expect(new Set(all.map((one) => JSON.stringify(one))).size).toBe(all.length);
  };
  fc.assert(fc.property(some, some, some, some, holdsEachOnce), { seed: 12 });
});

test("names stay text in the reports", () => {
  const results = [result("satyrn", "<img src=x>", true, 1, { model: "a|<b>" })];
  const bench = { plan: { suite: "<script>", warm: true, timeout: 5 }, machine: "m", planned: 2, results };
  expect(htmlReport(bench, score(results))).not.toMatch(/<(script|img)|\|<b>/);
  expect(markdownReport(bench, score(results))).toContain("| a\\|\\<b\\> |");
  expect(markdownReport(bench, score(results))).toContain("1 of 2 runs are missing");
});

test.each([
  ["4.0", 16, true],
  ["The square root of 2.0 is 1.4142135623730951.", 2, true],
  ["1.41", 2, true],
  ["5e-1", 0.25, true],
  ["1", 2, false],
  ["-4", 16, false],
  ["", 0.25, false],
])("check reads %j as the root of %d: %s", (output, input, right) => {
  expect(printsRoot(output, input)).toBe(right);
});
