import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import type { AgentEvent, ResultEvent } from "../agent/events.ts";
import { delayOf } from "../base/abort.ts";
import { parseObject } from "../base/json.ts";
import { start } from "../base/process.ts";
import { silent } from "../base/progress.ts";
import { type Launch, type LaunchOptions, prepareLaunch } from "../launchers/launch.ts";
import { findLauncher } from "../launchers/registry.ts";
import type { Request } from "../launchers/types.ts";
import { launchOwnAgent, resultIn } from "./own-agent.ts";
import { withScratch } from "./scratch.ts";

export interface Verdict {
  passed: boolean;
  output: string;
}

export interface AttemptOptions
  extends Request,
    Pick<LaunchOptions, "folder" | "settings" | "model" | "servedAs" | "variant" | "extra"> {
  /** Lets the project's own settings count for satyrn's agent. */
  trust?: boolean;
  /** Another agent's settings folder, needed for a follow-up. By default it gets one for this attempt alone. */
  home?: string;
  /** Added to the agent's environment. */
  env?: Record<string, string>;
  /** The time limit of the agent's process. Installing and verifying are outside it. */
  seconds?: number;
  /** Decides, once the agent and all that it started have ended. Without one, an attempt passes if nothing went wrong. */
  verifier?(answer: string): Promise<Verdict>;
  signal?: AbortSignal;
  progress?: LaunchOptions["progress"];
  /** The events of satyrn's own agent. The others have none. */
  onEvent?(event: AgentEvent): void;
}

export interface Outcome extends Verdict {
  /** The agent's last words. */
  answer: string;
  /** Wall time of the agent's process. */
  seconds: number;
  timedOut: boolean;
  /** Why the agent failed, in its own words. */
  error?: string;
  stdout: string;
  stderr: string;
  /** From satyrn's own agent. */
  result?: ResultEvent;
}

/** An agent that prints without end must not exhaust the memory. Its answer comes last. */
const MOST_OUTPUT = 16 * 2 ** 20;

async function collect(stream: Readable, onLine?: (line: string) => void): Promise<string> {
  let all = "";
  for await (const line of createInterface({ input: stream, crlfDelay: Number.POSITIVE_INFINITY })) {
    onLine?.(line);
    all += `${line}\n`;
    if (all.length > 2 * MOST_OUTPUT) all = all.slice(-MOST_OUTPUT);
  }
  return all;
}

async function runAgent(launch: Launch, options: AttemptOptions, onLine?: (line: string) => void) {
  const [file = "", ...args] = launch.argv;
  const began = performance.now();
  const child = start(file, args, {
    cwd: options.folder,
    env: { ...launch.env, ...options.env },
    signal: options.signal,
    stdin: "pipe",
  });
  child.stdin.end(launch.input);
  const output = Promise.all([collect(child.stdout, onLine), collect(child.stderr)]);
  let timedOut = false;
  const limit = options.seconds ?? Number.POSITIVE_INFINITY;
  const expire = () => {
    timedOut = true;
    void child.end();
  };
  const timer = setTimeout(expire, delayOf(limit));
  const exit = await child.exited;
  const seconds = Math.min(limit, (performance.now() - began) / 1000);
  clearTimeout(timer);
  await child.end();
  await launch.close();
  const [stdout, stderr] = await output;
  const crashed = exit.exitCode !== 0 && !timedOut;
  const lastWords = exit.error?.message ?? stderr.trim().split("\n").slice(-6).join("\n");
  const failure = crashed ? lastWords || `It ended with ${exit.signal ?? `exit code ${exit.exitCode}`}.` : undefined;
  const { text, error = failure } = launch.answer(stdout);
  return { answer: text, error: timedOut ? undefined : error, seconds, timedOut, stdout, stderr };
}

async function attemptIn(home: string, options: AttemptOptions): Promise<Outcome> {
  const { prompt, question, named, followUp, settings, signal, progress = silent } = options;
  signal?.throwIfAborted();
  const launcher = findLauncher(settings.agent, settings.agents);
  const wanted = { ...options, home, progress, request: { prompt, question, named, followUp } };
  const launch = await (launcher ? prepareLaunch(launcher, wanted) : launchOwnAgent(wanted));
  const forward = (line: string) => {
    const event = parseObject<AgentEvent>(line);
    if (event) options.onEvent?.(event);
  };
  const ran = await runAgent(launch, options, launcher ? undefined : forward);
  signal?.throwIfAborted();
  const result = launcher ? undefined : resultIn(ran.stdout);
  if (ran.timedOut) return { ...ran, result, passed: false, output: `It hit the time limit of ${options.seconds} s.` };
  const verdict = (await options.verifier?.(ran.answer)) ?? { passed: ran.error === undefined, output: "" };
  signal?.throwIfAborted();
  return { ...ran, result, ...verdict };
}

/**
 * One unattended request to `settings.agent`, in a child process. Nothing that it started outlives it. A failure is an
 * outcome: this rejects only when the agent cannot be started at all, or with the signal's reason.
 */
export async function attempt(options: AttemptOptions): Promise<Outcome> {
  if (options.home) return attemptIn(options.home, options);
  return withScratch("agent", (home) => attemptIn(home, options));
}
