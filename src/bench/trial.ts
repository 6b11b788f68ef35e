// One agent on one task.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { deleteConversation } from "../agent/log.ts";
import { SatyrnError } from "../base/errors.ts";
import { run } from "../base/process.ts";
import type { Settings } from "../config/settings.ts";
import type { ModelInfo } from "../model/types.ts";
import { type AttemptOptions, attempt, type Outcome } from "../runs/attempt.ts";
import { execConfined } from "../runs/exec.ts";
import { removeFolder } from "../runs/scratch.ts";
import type { Cache } from "./cache.ts";
import type { Contender } from "./contender.ts";
import { count } from "./meter/count.ts";
import type { Exchange, Meter } from "./meter/proxy.ts";
import { upTo } from "./meter/request.ts";
import type { Plan } from "./store.ts";
import type { Exec, Task } from "./suites/suite.ts";

/** All that the runs on one model share. */
export interface Arena {
  plan: Plan;
  settings: Settings;
  /** As the agents see it: its URL is the proxy's. */
  model: ModelInfo;
  servedAs?: string;
  proxy: Meter;
  cache: Cache;
  scratch: string;
  /** Each agent's first request up to the task, by its label and the kind of request. */
  fixedPrompts: Map<string, Exchange>;
  signal: AbortSignal;
}

const MARKER = "zq7probe";
const PROBE_SECONDS = 120;

/** Every task gets this path, emptied. Agents name their folder in their fixed prompt, so another path would void it. */
const projectOf = ({ scratch }: Arena) => join(scratch, "project");

/** Makes the project afresh, as a repository, since real ones are and Aider's map needs one. */
async function prepare(arena: Arena, task?: Task): Promise<void> {
  const folder = projectOf(arena);
  removeFolder(folder);
  mkdirSync(folder);
  await task?.prepare(folder);
  const env = { GIT_CONFIG_GLOBAL: join(arena.scratch, "none"), GIT_DIR: undefined, GIT_INDEX_FILE: undefined };
  const git = (...args: string[]) => run("git", args, { cwd: folder, env });
  await git("init", "--quiet", "--template=");
  await git("config", "user.name", "bench");
  await git("config", "user.email", "bench@localhost");
  await git("add", "--all");
  await git("commit", "--quiet", "--allow-empty", "--message=Start");
}

function optionsFor(arena: Arena, { label, agent, variant }: Contender): Omit<AttemptOptions, "prompt"> {
  const { model, servedAs, signal, scratch, settings, plan } = arena;
  const home = join(scratch, label.replace(":", "-"));
  return {
    folder: projectOf(arena),
    home,
    settings: { ...settings, agent },
    variant,
    model,
    servedAs,
    signal,
    seconds: plan.timeout,
  };
}

/** Starts the agent in an empty project, and keeps its first request from the model. */
async function probe(arena: Arena, contender: Contender, question: boolean): Promise<Exchange> {
  await prepare(arena);
  const caught = new AbortController();
  let first: Exchange | undefined;
  let conversation: string | undefined;
  arena.proxy.intercept = (exchange) => {
    first ??= { ...exchange, request: upTo(MARKER, exchange.request) };
    caught.abort();
  };
  const options = { ...optionsFor(arena, contender), prompt: MARKER, question, seconds: PROBE_SECONDS };
  const onEvent: AttemptOptions["onEvent"] = (event) => {
    if (event.type === "result") conversation = event.conversation;
  };
  const signal = AbortSignal.any([arena.signal, caught.signal]);
  const outcome = await attempt({ ...options, signal, onEvent }).catch((error) => {
    if (error !== caught.signal.reason) throw error;
  });
  arena.proxy.intercept = undefined;
  if (conversation) deleteConversation(conversation);
  if (first) return first;
  throw new SatyrnError(
    `${contender.label} sent the model no request. ${outcome?.error ?? outcome?.output}`.trim(),
    `Try it alone: satyrn check --agent ${contender.agent}`,
  );
}

async function fixedPromptOf(arena: Arena, contender: Contender, question: boolean): Promise<Exchange> {
  const key = `${contender.label} ${question}`;
  const known = arena.fixedPrompts.get(key) ?? (await probe(arena, contender, question));
  arena.fixedPrompts.set(key, known);
  return known;
}

async function tryUntilPassed(arena: Arena, contender: Contender, task: Task): Promise<Outcome[]> {
  const { signal, settings, plan } = arena;
  // Polyglot's build tools fetch their test libraries.
  const network = plan.suite === "polyglot" || settings.sandbox.network;
  const exec: Exec = (command, folder, seconds) =>
    execConfined(command, { ...settings.sandbox, network, folder, seconds, signal });
  const verifier = (answer: string) => task.judge(projectOf(arena), answer, exec);
  const options = { ...optionsFor(arena, contender), question: task.question, named: task.named, verifier };
  let last = await attempt({ ...options, prompt: task.prompt });
  const outcomes = [last];
  while (!last.passed && !last.timedOut && outcomes.length < task.tries && task.retryPrompt) {
    last = await attempt({ ...options, prompt: task.retryPrompt(last.output), followUp: true });
    outcomes.push(last);
  }
  return outcomes;
}

export async function runTrial(arena: Arena, contender: Contender, task: Task) {
  const { proxy, cache, signal } = arena;
  // The probe is also the agent's first start, which cold runs are spared as well.
  const fixedPrompt = await fixedPromptOf(arena, contender, task.question);
  await prepare(arena, task);
  const warmUp = await cache.reset(arena.plan.warm ? fixedPrompt : undefined, signal);
  await proxy.take();
  const outcomes = await tryUntilPassed(arena, contender, task);
  const exchanges = await proxy.take();
  const recounted = await cache.settle(exchanges, signal);
  // The transcript has it all, and the person's history is for their own work.
  for (const id of new Set(outcomes.flatMap(({ result }) => result?.conversation || []))) deleteConversation(id);
  return { outcomes, exchanges, count: count(exchanges, { warmUp, recounted }) };
}

export type Trial = Awaited<ReturnType<typeof runTrial>>;
