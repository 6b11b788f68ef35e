import type { Options } from "execa";
import which from "which";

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
