import { spawn } from "node:child_process";
import type { Readable, Writable } from "node:stream";
import type { Options } from "execa";
import which from "which";
import { afterExit, endFamily, newMark } from "./family.ts";

export interface Finished {
  /** Undefined when the program did not start or was ended by a signal. */
  exitCode: number | undefined;
  stdout: string;
  stderr: string;
  timedOut: boolean;
}

export type RunOptions = Pick<Options, "cwd" | "env" | "extendEnv" | "timeout" | "cancelSignal" | "maxBuffer"> & {
  input?: string;
};

/** Runs a program to its end and collects its output. A failure is a result, not an exception. */
export async function run(file: string, args: readonly string[], options: RunOptions = {}): Promise<Finished> {
  const { execa } = await import("execa");
  const stdin = options.input === undefined ? "ignore" : "pipe";
  const result = await execa(file, args, { ...options, stdin, reject: false, stripFinalNewline: false });
  const { exitCode, stdout = "", stderr, timedOut } = result;
  return { exitCode, stdout, stderr: stderr || (exitCode === undefined ? (result.shortMessage ?? "") : ""), timedOut };
}

export function findProgram(name: string): string | undefined {
  return which.sync(name, { nothrow: true }) ?? undefined;
}

export interface Child {
  /** Undefined when the program did not start. */
  pid: number | undefined;
  /** Closed at once, unless `stdin: "pipe"` was given. */
  stdin: Writable;
  stdout: Readable;
  stderr: Readable;
  /** Settles when the program itself ends, whoever still holds its pipes. It never rejects. */
  exited: Promise<{ exitCode: number | undefined; signal?: NodeJS.Signals; error?: Error }>;
  /** Ends it and all that it started, programs that moved to their own group or session included. */
  end(): Promise<void>;
}

export interface StartOptions {
  cwd?: string;
  /** The whole environment: see `childEnv`. */
  env: NodeJS.ProcessEnv;
  signal?: AbortSignal;
  stdin?: "pipe";
}

/**
 * Starts a program with no terminal, for its output to be streamed. Neither it nor what it starts outlives satyrn.
 * It does without execa, whose import would cost the first command more than the command itself.
 */
export function start(file: string, args: readonly string[], options: StartOptions): Child {
  const mark = newMark();
  const windows = process.platform === "win32";
  const env = { ...options.env, [mark]: "1" };
  const child = spawn(file, args, { cwd: options.cwd, env, detached: !windows, windowsHide: true });
  // A process id is used again once its owner is gone, so it counts only until then.
  let leader = child.pid;
  const cancel = leader ? afterExit(["kill", "-9", `-${leader}`]) : undefined;
  const exited: Child["exited"] = new Promise((resolve) => {
    child.on("error", (error) => resolve({ exitCode: undefined, error }));
    child.on("exit", (code, signal) => {
      leader = undefined;
      cancel?.();
      resolve({ exitCode: code ?? undefined, signal: signal ?? undefined });
    });
  });
  child.stdin.on("error", () => {});
  if (options.stdin !== "pipe") child.stdin.end();

  let ending: Promise<void> | undefined;
  const end = () => {
    options.signal?.removeEventListener("abort", end);
    ending ??= endFamily(mark, leader);
    return ending;
  };
  if (options.signal?.aborted) void end();
  else options.signal?.addEventListener("abort", end);
  return { pid: child.pid, stdin: child.stdin, stdout: child.stdout, stderr: child.stderr, exited, end };
}
