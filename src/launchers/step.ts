import { delimiter, dirname } from "node:path";
import { SatyrnError } from "../base/errors.ts";
import { run } from "../base/process.ts";
import { env } from "../config/env.ts";

/** Runs one step of an install, and shows the end of its output when it fails. */
export async function installStep(argv: string[], cwd: string, signal?: AbortSignal): Promise<void> {
  const [file = "", ...args] = argv;
  // The Node that satyrn downloaded has its own npm beside it.
  const PATH = [env.PATH, dirname(process.execPath)].join(delimiter);
  const { exitCode, stderr } = await run(file, args, { cwd, env: { PATH }, cancelSignal: signal });
  signal?.throwIfAborted();
  if (exitCode === 0) return;
  const tail = stderr.trim().split("\n").slice(-12).join("\n");
  throw new SatyrnError(`${argv.slice(0, 4).join(" ")} failed:\n${tail}`, "Put that right, then try again.");
}
