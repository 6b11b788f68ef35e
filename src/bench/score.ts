import type { Timing, Usage } from "../model/types.ts";
import type { Conditions } from "./meter/request.ts";

/** One agent on one task, once. */
export interface RunResult {
  agent: string;
  model: string;
  task: string;
  steps: "one" | "several";
  /** Which repeat, from 1. */
  run: number;
  passed: boolean;
  tries: number;
  timedOut: boolean;
  /** Wall time of the agent's process, from its start to its exit, over all tries. */
  seconds: number;
  turns: number;
  usage: Usage;
  timing: Timing;
  repaired: number;
  conditions?: Conditions;
  /** What the agent said went wrong. */
  error?: string;
}

/** One of satyrn's rows beside another agent's on the same model. A ratio under 1 is in satyrn's favour. */
export interface Comparison {
  agent: string;
  model: string;
  peer: string;
  /** Whether this peer has the fewest seconds per solved task. */
  best: boolean;
  secondsPerSolvedRatio: number | null;
  /** The runs that both passed, and the ratio of their times on those. */
  bothSolved: number;
  bothSolvedRatio: number | null;
}

export type Row = ReturnType<typeof rowOf>;

function sum<T>(items: readonly T[], value: (item: T) => number): number {
  return items.reduce((total, item) => total + value(item), 0);
}

function ratio(part: number | null, whole: number | null): number | null {
  return part !== null && whole ? part / whole : null;
}

/** Wilson's 95% interval for a pass rate, which stays honest for few runs and for rates near 0 or 1. */
export function passInterval(passed: number, runs: number): [low: number, high: number] {
  const z = 1.96;
  const centre = passed + z ** 2 / 2;
  const spread = z * Math.sqrt((passed * (runs - passed)) / runs + z ** 2 / 4);
  const bound = (value: number) => Math.min(1, Math.max(0, value / (runs + z ** 2)));
  return [bound(centre - spread), bound(centre + spread)];
}

function describe({ temperature, top_p, thinking }: Conditions): string {
  return Object.entries({ temperature, top_p, thinking })
    .map(([name, value]) => `${name} ${value ?? "unset"}`)
    .join(", ");
}

function rowOf(agent: string, model: string, results: readonly RunResult[]) {
  const total = (value: (result: RunResult) => number | boolean) => sum(results, (result) => Number(value(result)));
  const passed = total((result) => result.passed);
  const seconds = total((result) => result.seconds);
  return {
    agent,
    model,
    runs: results.length,
    passed,
    secondsPerSolved: ratio(seconds, passed),
    interval: passInterval(passed, results.length),
    passedFirstTry: total((result) => result.passed && result.tries === 1),
    oneStep: {
      runs: total((result) => result.steps === "one"),
      passed: total((result) => result.steps === "one" && result.passed),
    },
    timedOut: total((result) => result.timedOut),
    seconds,
    loadSeconds: total((result) => result.timing.loadMs) / 1000,
    readSeconds: total((result) => result.timing.readMs) / 1000,
    writeSeconds: total((result) => result.timing.writeMs) / 1000,
    tokensRead: total((result) => result.usage.read),
    tokensReused: total((result) => result.usage.cached),
    tokensWritten: total((result) => result.usage.written),
    turns: total((result) => result.turns),
    repaired: total((result) => result.repaired),
    conditions: [...new Set(results.flatMap(({ conditions }) => (conditions ? describe(conditions) : [])))],
  };
}

export function resultsOf(results: readonly RunResult[], row: { agent: string; model: string }): RunResult[] {
  return results.filter(({ agent, model }) => agent === row.agent && model === row.model);
}

function isSatyrn(row: Row): boolean {
  return row.agent.split(":")[0] === "satyrn";
}

function compare(own: Row, rows: readonly Row[], results: readonly RunResult[]): Comparison[] {
  const peers = rows.filter((row) => row.model === own.model && !isSatyrn(row));
  const fewest = Math.min(...peers.map((peer) => peer.secondsPerSolved ?? Number.POSITIVE_INFINITY));
  const solved = (row: Row) =>
    new Map(resultsOf(results, row).flatMap((one) => (one.passed ? [[`${one.run} ${one.task}`, one.seconds]] : [])));
  const ours = solved(own);
  return peers.map((peer) => {
    const theirs = solved(peer);
    const both = [...ours.keys()].filter((key) => theirs.has(key));
    const time = (times: Map<string, number>) => sum(both, (key) => times.get(key) ?? 0);
    return {
      agent: own.agent,
      model: own.model,
      peer: peer.agent,
      best: peer.secondsPerSolved === fewest,
      secondsPerSolvedRatio: ratio(own.secondsPerSolved, peer.secondsPerSolved),
      bothSolved: both.length,
      bothSolvedRatio: ratio(time(ours), time(theirs)),
    };
  });
}

export interface Score {
  rows: Row[];
  comparisons: Comparison[];
  /** Whether, on each model, every agent asked for the same sampling and thinking level. */
  sameConditions: boolean;
}

export function score(results: readonly RunResult[]): Score {
  const models = [...new Set(results.map((result) => result.model))];
  const agents = [...new Set(results.map((result) => result.agent))];
  const rows = models.flatMap((model) =>
    agents.flatMap((agent) => {
      const own = resultsOf(results, { agent, model });
      return own.length > 0 ? [rowOf(agent, model, own)] : [];
    }),
  );
  const asked = (model: string) => new Set(rows.flatMap((row) => (row.model === model ? row.conditions : [])));
  return {
    rows,
    comparisons: rows.filter(isSatyrn).flatMap((row) => compare(row, rows, results)),
    sameConditions: models.every((model) => asked(model).size <= 1),
  };
}
