import { existsSync, mkdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { delayOf, inTime } from "../base/abort.ts";
import { endFamily, newMark } from "../base/family.ts";
import { start } from "../base/process.ts";
import { estimateTokens, formatBytes, printable } from "../base/text.ts";
import { childEnv } from "../config/env.ts";
import { missedPaths } from "../guard/sandbox/blocked.ts";
import type { Sandbox } from "../guard/sandbox.ts";
import { maskKnownSecrets } from "../guard/secrets.ts";
import { Job, MOST_OUTPUT, shellCommandLine } from "./job.ts";

const DEFAULT_SECONDS = 300;
/** How long a background command is watched, so that one that fails at once says so. */
const STARTUP_SECONDS = 1;
const ENDS_IN_BACKGROUND = /[^&<>|]&(?![&>])/;

/** Nobody is there to page, edit or type a password. */
const UNATTENDED = {
  PAGER: "cat",
  GIT_PAGER: "cat",
  MANPAGER: "cat",
  EDITOR: "false",
  VISUAL: "false",
  GIT_EDITOR: "true",
  GIT_SEQUENCE_EDITOR: "true",
  GIT_TERMINAL_PROMPT: "0",
  GIT_OPTIONAL_LOCKS: "0",
  DEBIAN_FRONTEND: "noninteractive",
  TERM: "dumb",
  NO_COLOR: "1",
  FORCE_COLOR: undefined,
  CDPATH: undefined,
  PYTHONUNBUFFERED: "1",
  // Python trusts its cache by size and whole seconds, so it can miss an edit that follows a run closely.
  PYTHONDONTWRITEBYTECODE: "1",
};

export interface CommandOptions {
  sandboxed: boolean;
  /** In the sandbox, the project cannot be changed either. */
  readOnly?: boolean;
  /** What the sandbox is to show outside the project. */
  approved?: readonly string[];
  signal: AbortSignal;
  /** The most tokens that `text` takes. */
  budget: number;
  seconds?: number;
  /** Returns after a moment, and leaves it running. */
  background?: boolean;
  onOutput?(text: string): void;
}

export interface CommandResult {
  /** Undefined when it was stopped, or runs on in the background. */
  exitCode: number | undefined;
  /** What it printed, then what became of it unless it simply ended. */
  text: string;
  timedOut: boolean;
  /** A file that it failed for want of, and that the sandbox hides. */
  missed?: string;
}

export interface Commands {
  run(command: string, options: CommandOptions): Promise<CommandResult>;
  /** The way to stop a background command of this number, if there is one. */
  stopper(pid: number): (() => Promise<void>) | undefined;
  /** Ends all that the commands started. */
  close(): Promise<void>;
}

/** What a terminal would show in the end: no colours, and only the last state of a progress bar. */
function asShown(text: string): string {
  const lastState = (line: string) => line.split("\r").findLast(Boolean) ?? "";
  return maskKnownSecrets(printable(stripVTControlCharacters(text).split("\n").map(lastState).join("\n")));
}

function report(job: Job, budget: number, note: string): string {
  const whole = `[All output: ${job.file}]`;
  let shown = job.digest.render(budget - estimateTokens(note), asShown);
  if (shown.cut) {
    job.save();
    shown = job.digest.render(Math.max(40, budget - estimateTokens(`\n${whole}\n${note}`)), asShown);
  }
  return [shown.text.trimEnd(), shown.cut && whole, note].filter(Boolean).join("\n");
}

/** Whether `work` settled before the time was up or the signal came. */
function within(work: Promise<unknown>, seconds: number, signal: AbortSignal): Promise<boolean> {
  return inTime(delayOf(seconds), work, () => undefined, signal).then(
    () => true,
    () => false,
  );
}

export function openCommands(place: { folder: string; sandbox: Sandbox; outputFolder: string }): Commands {
  const { folder, sandbox, outputFolder } = place;
  const mark = newMark();
  const open = new Set<Job>();
  let count = 0;
  /** Commands that are starting or running, and so rely on what the sandbox holds in the project. */
  let active = 0;

  /** A resumed conversation still refers to its earlier files. */
  function nextFile(): string {
    const file = join(outputFolder, `${++count}.log`);
    return existsSync(file) ? nextFile() : file;
  }

  function leave(): void {
    if (--active === 0) sandbox.settle();
  }

  async function begin(command: string, { sandboxed, readOnly, approved }: CommandOptions): Promise<Job> {
    mkdirSync(outputFolder, { recursive: true });
    active++;
    const confinement = { readOnly, approved, readable: [outputFolder], reserve: true };
    const [file = "", ...args] = sandboxed
      ? await sandbox.wrap(shellCommandLine(), folder, confinement).catch((error) => {
          leave();
          throw error;
        })
      : shellCommandLine();
    const env = childEnv({ ...UNATTENDED, PWD: folder, [mark]: "1" });
    const job = new Job(start(file, args, { cwd: folder, env, stdin: "pipe" }), command, nextFile());
    open.add(job);
    void job.closed.then(() => {
      open.delete(job);
      leave();
    });
    return job;
  }

  async function run(command: string, options: CommandOptions): Promise<CommandResult> {
    const { signal, budget, background, seconds = DEFAULT_SECONDS } = options;
    signal.throwIfAborted();
    const job = await begin(command, options);
    job.onOutput = options.onOutput;
    const finished = await within(job.finished, background ? STARTUP_SECONDS : seconds, signal);
    const stopped = !finished && (signal.aborted || !background);
    if (stopped) await job.end();
    // The shell is gone a moment after its last word, unless it left a program behind.
    const lingers = !stopped && !(finished && (await within(job.closed, 0.3, signal)));
    const running = lingers && (background || ENDS_IN_BACKGROUND.test(command));
    job.onOutput = undefined;

    const timedOut = stopped && !signal.aborted;
    let note = "";
    if (job.flooded) note = `[Stopped: it printed more than ${formatBytes(MOST_OUTPUT)}.]`;
    else if (stopped) note = timedOut ? `[Stopped after ${seconds} s.]` : "[Interrupted.]";
    else if (running) {
      job.save();
      note = `[Running in the background. Output: ${job.file} Stop it with: kill ${job.pid ?? job.child.pid}]`;
    }
    const exitCode = finished && !job.flooded ? await job.finished : undefined;
    const text = report(job, budget, note);
    const missing = options.sandboxed && exitCode ? missedPaths(text) : [];
    return { exitCode, text, timedOut, missed: missing.find((path) => sandbox.hides(resolve(folder, path))) };
  }

  return {
    run,
    stopper(pid) {
      const job = [...open].find((job) => (job.pid ?? job.child.pid) === pid);
      return job && (() => job.end());
    },
    async close() {
      await Promise.all([...open].map((job) => job.end()));
      if (count > 0) await endFamily(mark);
      sandbox.settle();
    },
  };
}
