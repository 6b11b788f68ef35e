import { nameKey } from "../config/catalog.ts";
import type { Route } from "./routes.ts";
import type { RunStore, Tally } from "./store.ts";
import { FAILURES } from "./types.ts";

/** With fewer attempts than this, an estimate would be a guess. */
export const ENOUGH = 5;

export type RouteStats = ReturnType<typeof statsOf>;

function statsOf(tallies: readonly [Tally, ...Tally[]]) {
  const total = (value: (tally: Tally) => number) => tallies.reduce((sum, tally) => sum + value(tally), 0);
  const [{ route, agent, model }] = tallies;
  const attempts = total(({ count }) => count);
  const passed = total(({ outcome, count }) => (outcome === "passed" ? count : 0));
  const seconds = total((tally) => tally.seconds);
  const failures = tallies
    .filter(({ outcome }) => outcome !== "passed")
    .map(({ outcome, count }) => ({ outcome, count, meaning: FAILURES[outcome as keyof typeof FAILURES] }))
    .sort((a, b) => b.count - a.count);
  const secondsPerPass = passed > 0 ? seconds / passed : null;
  return {
    route,
    agent,
    model,
    attempts,
    passed,
    passRate: passed / attempts,
    meanSeconds: seconds / attempts,
    secondsPerPass,
    failures,
  };
}

/** A row for each route, agent and model, the most recently used first. */
function rowsOf(tallies: readonly Tally[]): RouteStats[] {
  const groups = new Map<string, [Tally, ...Tally[]]>();
  for (const tally of tallies.toSorted((a, b) => b.latest - a.latest)) {
    const key = JSON.stringify([tally.route, tally.agent, tally.model]);
    groups.set(key, [tally, ...(groups.get(key) ?? [])]);
  }
  return [...groups.values()].map(statsOf);
}

export function routeStats(runs: RunStore, project?: string): RouteStats[] {
  return rowsOf(runs.tallies(project)).sort((a, b) => a.route.localeCompare(b.route));
}

/** The route's record with its present agent and model: in this project if that is enough, else in all. */
function historyOf({ name, settings }: Route, histories: readonly RouteStats[][]): RouteStats | undefined {
  const isSame = ({ route, agent, model }: RouteStats) =>
    route === name && agent === settings.agent && (!settings.model || nameKey(model) === nameKey(settings.model));
  const [here, anywhere] = histories.map((rows) => rows.find(isSame));
  return here && here.attempts >= ENOUGH ? here : anywhere;
}

export interface Estimate {
  route: string;
  attempts: number;
  /** Null when there is too little history. */
  chance: number | null;
  seconds: number | null;
  /** The fallbacks that the figures include, up to the first with too little history. */
  fallbacks: string[];
}

/** A fallback costs its time only when those before it fail. */
export function estimate(runs: RunStore, project: string, chains: readonly [Route, ...Route[]][]): Estimate[] {
  // A server that was down says nothing about the route.
  const histories = [project, undefined].map((where) =>
    rowsOf(runs.tallies(where).filter(({ outcome }) => outcome !== "error")),
  );
  return chains.map((chain) => {
    const counted: string[] = [];
    let failing = 1;
    let seconds = 0;
    for (const route of chain) {
      const history = historyOf(route, histories);
      if (!history || history.attempts < ENOUGH) break;
      seconds += failing * history.meanSeconds;
      // Laplace's rule, by which five passes out of five are no certainty.
      failing *= 1 - (history.passed + 1) / (history.attempts + 2);
      counted.push(route.name);
    }
    const figures = counted.length > 0 ? { chance: 1 - failing, seconds } : { chance: null, seconds: null };
    return {
      route: chain[0].name,
      attempts: historyOf(chain[0], histories)?.attempts ?? 0,
      ...figures,
      fallbacks: counted.slice(1),
    };
  });
}
