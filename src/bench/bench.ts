import { cpus, totalmem } from "node:os";
import { join } from "node:path";
import { SatyrnError } from "../base/errors.ts";
import { readText, writeAtomic } from "../base/files.ts";
import { withLock } from "../base/lock.ts";
import type { Progress } from "../base/progress.ts";
import { entryPoint, runtimePath } from "../config/paths.ts";
import type { Settings } from "../config/settings.ts";
import { installAgent } from "../launchers/install.ts";
import { findLauncher } from "../launchers/registry.ts";
import { windowedName } from "../launchers/window.ts";
import { GIB } from "../machine/types.ts";
import { keyFor } from "../model/keys.ts";
import { conditionsFor } from "../model/traits.ts";
import type { ModelInfo } from "../model/types.ts";
import { whyNoSandbox } from "../runs/exec.ts";
import { withScratch } from "../runs/scratch.ts";
import { openCache } from "./cache.ts";
import type { Contender } from "./contender.ts";
import { openProxy } from "./meter/proxy.ts";
import { htmlReport } from "./report/html.ts";
import { markdownReport } from "./report/markdown.ts";
import { schedule } from "./schedule.ts";
import { type RunResult, resultsOf, score } from "./score.ts";
import { type Bench, benchFolder, fingerprintOf, interruptedBench, type Plan, saveBench, timeStamp } from "./store.ts";
import type { Task } from "./suites/suite.ts";
import { saveTranscript } from "./transcript.ts";
import { type Arena, runTrial, type Trial } from "./trial.ts";

export interface BenchOptions extends Pick<Plan, "suite" | "runs" | "warm" | "timeout"> {
  tasks: readonly Task[];
  contenders: readonly Contender[];
  models: readonly ModelInfo[];
  settings: Settings;
  /** How many tasks an agent does before the next takes its turn. */
  batch: number;
  /** Starts over, even if the same bench was interrupted. */
  fresh?: boolean;
  progress: Progress;
  signal: AbortSignal;
  onResult(result: RunResult, bench: Bench): void;
}

function describeMachine(): string {
  const cores = cpus();
  return `${cores[0]?.model.trim() ?? process.arch}, ${cores.length} threads, ${(totalmem() / GIB).toFixed(1)} GB`;
}

function openBench(options: BenchOptions): Bench {
  const { suite, runs, warm, timeout, tasks, contenders, models, settings } = options;
  const agents = contenders.map(({ label }) => label);
  const names = { tasks: tasks.map(({ id }) => id), agents, models: models.map(({ name }) => name) };
  const plan = { suite, ...names, runs, warm, timeout };
  // The entry file names the digests of the other chunks, so it stands for the build.
  const build = readText(entryPoint);
  const windows = models.map(({ context }) => context);
  const fingerprint = fingerprintOf([plan, settings, windows, tasks.map(({ prompt }) => prompt), build]);
  const interrupted = options.fresh ? undefined : interruptedBench(fingerprint);
  if (interrupted) {
    options.progress.note(
      `Resuming after ${interrupted.results.length} of ${interrupted.planned} runs (--fresh starts over).`,
    );
    return interrupted;
  }
  const planned = tasks.length * agents.length * models.length * runs;
  return { id: timeStamp(), plan, fingerprint, machine: describeMachine(), planned, results: [] };
}

function summarise({ outcomes, count }: Trial) {
  const last = outcomes.at(-1);
  return {
    passed: last?.passed ?? false,
    tries: outcomes.length,
    timedOut: last?.timedOut ?? false,
    seconds: outcomes.reduce((total, { seconds }) => total + seconds, 0),
    repaired: outcomes.reduce((total, { result }) => total + (result?.repaired ?? 0), 0),
    error: last?.error,
    ...count,
  };
}

function save(bench: Bench): void {
  saveBench(bench);
  const scored = score(bench.results);
  writeAtomic(join(benchFolder(bench.id), "report.md"), markdownReport(bench, scored));
  writeAtomic(join(benchFolder(bench.id), "report.html"), htmlReport(bench, scored));
}

async function benchModel(bench: Bench, model: ModelInfo, scratch: string, options: BenchOptions): Promise<void> {
  const { settings, signal } = options;
  const { temperature, top_p } = conditionsFor(model, settings.effort).sampling;
  const key = keyFor(model.provider, model.url);
  const proxy = await openProxy({ url: model.url, key, sampling: { temperature, top_p } });
  const launchers = options.contenders.flatMap(({ agent }) => findLauncher(agent, settings.agents) ?? []);
  const windowed = launchers.every(({ setsWindow }) => setsWindow) ? undefined : await windowedName(model);
  try {
    const cache = await openCache(model, proxy);
    const seen = { ...model, url: proxy.url };
    const arena: Arena = {
      plan: bench.plan,
      settings,
      model: seen,
      servedAs: windowed?.name,
      proxy,
      cache,
      scratch,
      fixedPrompts: new Map(),
      signal,
    };
    for (const { agent, task, run } of schedule(options.contenders, options.tasks, options)) {
      const row = { agent: agent.label, model: model.name };
      if (resultsOf(bench.results, row).some((done) => done.task === task.id && done.run === run)) continue;
      const trial = await runTrial(arena, agent, task);
      const result = { ...row, task: task.id, steps: task.steps, run, ...summarise(trial) };
      saveTranscript(join(benchFolder(bench.id), "runs"), result, trial);
      bench.results.push(result);
      save(bench);
      options.onResult(result, bench);
    }
  } finally {
    proxy.close();
    await windowed?.close();
  }
}

/** Runs every agent on every task and model. Each result is stored as it comes, with the reports so far. */
export function runBench(options: BenchOptions): Promise<Bench> {
  const { settings, progress, signal } = options;
  const work = async (scratch: string) => {
    const whyNot = settings.mode !== "full" && (await whyNoSandbox({ ...settings.sandbox, folder: scratch }));
    if (whyNot) {
      throw new SatyrnError(
        `A bench runs code that the model wrote, and there is no sandbox: ${whyNot}.`,
        "Run satyrn doctor, or pass --mode full to run it unconfined.",
      );
    }
    for (const { agent } of options.contenders) {
      await installAgent(agent, progress, { signal, launcher: findLauncher(agent, settings.agents) });
    }
    const bench = openBench(options);
    for (const model of options.models) await benchModel(bench, model, scratch, options);
    return bench;
  };
  // Two benches at once would spoil each other's times and caches.
  return withLock(runtimePath("bench"), () => withScratch("bench", work), { progress, signal });
}
