import type { Comparison, Row, Score } from "../score.ts";
import type { Bench } from "../store.ts";

/** A table that the terminal, Markdown and HTML each lay out in their own way. */
export interface Table {
  title: string;
  heading: string[];
  rows: string[][];
}

export const seconds = (value: number | null) => (value === null ? "none" : value.toFixed(1));
const percent = (share: number) => `${Math.round(share * 100)}%`;
const times = (ratio: number | null) => (ratio === null ? "none" : ratio.toFixed(2));
const share = ({ passed, runs }: { passed: number; runs: number }) => `${passed}/${runs}`;
const whole = (value: number) => value.toLocaleString("en");

type Column<T> = [heading: string, cell: (item: T) => string];

const NAME: Column<Row | Comparison>[] = [
  ["agent", (row) => row.agent],
  ["model", (row) => row.model],
];

const FIRST_TRY: Column<Row> = ["first try", (row) => share({ passed: row.passedFirstTry, runs: row.runs })];

const PASSES: Column<Row>[] = [
  ["passed", share],
  ["95% interval", (row) => row.interval.map(percent).join(" to ")],
  ["one-step", (row) => share(row.oneStep)],
  ["s per solved", (row) => seconds(row.secondsPerSolved)],
  ["timed out", (row) => whole(row.timedOut)],
];

const COSTS: Column<Row>[] = [
  ["total s", (row) => seconds(row.seconds)],
  ["load s", (row) => seconds(row.loadSeconds)],
  ["read s", (row) => seconds(row.readSeconds)],
  ["write s", (row) => seconds(row.writeSeconds)],
  ["read", (row) => whole(row.tokensRead)],
  ["reused", (row) => whole(row.tokensReused)],
  ["written", (row) => whole(row.tokensWritten)],
  ["turns", (row) => whole(row.turns)],
  ["repaired", (row) => whole(row.repaired)],
];

const RATIOS: Column<Comparison>[] = [
  ["peer", ({ peer, best }) => (best ? `${peer} (best)` : peer)],
  ["s per solved, ratio", (one) => times(one.secondsPerSolvedRatio)],
  ["both solved", (one) => whole(one.bothSolved)],
  ["time on those, ratio", (one) => times(one.bothSolvedRatio)],
];

function tableOf<T>(title: string, items: readonly T[], columns: Column<T>[]): Table {
  const rows = items.map((item) => columns.map(([, cell]) => cell(item)));
  return { title, heading: columns.map(([heading]) => heading), rows };
}

export function tablesOf({ rows, comparisons }: Score): Table[] {
  const retried = rows.some((row) => row.passedFirstTry !== row.passed);
  return [
    tableOf<Row>("Results", rows, [...NAME, ...PASSES, ...(retried ? [FIRST_TRY] : [])]),
    tableOf<Comparison>("Beside the other agents", comparisons, [...NAME, ...RATIOS]),
    tableOf<Row>("Time and tokens, in all", rows, [...NAME, ...COSTS]),
  ].filter((table) => table.rows.length > 0);
}

/** How the figures were taken, and whether they can be compared. */
export function remarksOn(bench: Bench, { rows, sameConditions }: Score): string[] {
  const { suite, warm, timeout } = bench.plan;
  const asked = rows.map((row) => `${row.agent} on ${row.model}: ${row.conditions.join(" or ") || "no request"}`);
  const shared = [...new Set(rows.flatMap((row) => row.conditions))].join("; ");
  const missing = bench.planned - bench.results.length;
  return [
    `Suite ${suite}, ${warm ? "warm" : "cold"}, at most ${timeout} s a try, on ${bench.machine}.`,
    sameConditions
      ? shared && `Every agent asked for: ${shared}.`
      : `The agents did not ask for the same sampling and thinking. ${asked.join("; ")}.`,
    missing > 0 ? `Unfinished: ${missing} of ${bench.planned} runs are missing.` : "",
  ].filter(Boolean);
}
