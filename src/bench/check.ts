// The proof that an install works: the model writes a program, and satyrn runs it.
import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import type { AgentEvent } from "../agent/events.ts";
import { shellQuote } from "../base/family.ts";
import { writeRecord } from "../base/files.ts";
import { runtimePath } from "../config/paths.ts";
import type { Timing, Usage } from "../model/types.ts";
import { type AttemptOptions, attempt, type Outcome, type Verdict } from "../runs/attempt.ts";
import { execConfined } from "../runs/exec.ts";
import { withScratch } from "../runs/scratch.ts";
import { timeStamp } from "./store.ts";
import { unloadModel } from "./unload.ts";

const INPUTS = [16, 2, 0.25];
const RUN_SECONDS = 20;
/** Loose enough for a root that is printed to two places. */
const TOLERANCE = 0.005;

interface Language {
  name: string;
  file: string;
  runner: string;
}

type Exec = (command: string) => ReturnType<typeof execConfined>;

/** Python if it really runs here: macOS and Windows have a `python3` that only offers to install it. */
async function chooseLanguage(exec: Exec): Promise<Language> {
  for (const runner of ["python3", "python"]) {
    const { exitCode } = await exec(`${runner} -c "import sys; sys.exit(sys.version_info < (3,))"`);
    if (exitCode === 0) return { name: "Python", file: "sqrt.py", runner };
  }
  const node = process.platform === "win32" ? "node" : shellQuote(process.execPath);
  return { name: "Node.js", file: "sqrt.js", runner: node };
}

/** Whether the last number printed is the root. Words around it, and the input before it, do no harm. */
export function printsRoot(output: string, input: number): boolean {
  const last = output.match(/-?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?/gi)?.at(-1);
  return Math.abs(Number(last) - Math.sqrt(input)) < TOLERANCE;
}

async function judge(folder: string, { file, runner }: Language, exec: Exec): Promise<Verdict> {
  if (!existsSync(join(folder, file))) return { passed: false, output: `${file} was not written.` };
  const lines: string[] = [];
  for (const input of INPUTS) {
    const { exitCode, output } = await exec(`${runner} ${file} ${input}`);
    const right = exitCode === 0 && printsRoot(output, input);
    lines.push(`${file} ${input} printed ${output.trim() || "nothing"}`);
    if (!right) return { passed: false, output: `${lines.join("\n")}\nThe root of ${input} is ${Math.sqrt(input)}.` };
  }
  return { passed: true, output: lines.join("\n") };
}

type CheckOptions = Omit<AttemptOptions, "folder" | "prompt" | "verifier"> & { signal: AbortSignal };

export interface Checked extends Pick<Outcome, "passed" | "output" | "error" | "seconds" | "timedOut"> {
  agent: string;
  model: string;
  /** Only satyrn's own agent reports these. */
  timing?: Timing;
  usage?: Usage;
  /** The folder that holds the files and the transcript. */
  kept: string;
}

async function checkIn(folder: string, options: CheckOptions): Promise<Checked> {
  const { settings, model, signal, progress } = options;
  const sandbox = { ...settings.sandbox, folder, readable: [...settings.sandbox.readable, process.execPath] };
  const exec: Exec = (command) => execConfined(command, { ...sandbox, seconds: RUN_SECONDS, signal });
  const language = await chooseLanguage(exec);
  const { name, file } = language;
  const prompt = `Write ${file}, a ${name} program that takes a number, which may have decimals, as its command-line argument and prints its square root.`;
  progress?.note(`Asking ${model.name} for a square-root program in ${name}`);
  const kept = runtimePath("checks", timeStamp());
  const events: AgentEvent[] = [];
  let outcome: Outcome | undefined;
  try {
    const verifier = () => judge(folder, language, exec);
    outcome = await attempt({
      ...options,
      folder,
      prompt,
      named: [file],
      verifier,
      onEvent: (one) => events.push(one),
    });
  } finally {
    cpSync(folder, join(kept, "files"), { recursive: true, verbatimSymlinks: true });
    const printed = events.length > 0 ? { events } : { stdout: outcome?.stdout };
    writeRecord(join(kept, "transcript.json"), {
      prompt,
      ...printed,
      stderr: outcome?.stderr,
      verdict: outcome?.output,
    });
    if (signal.aborted || outcome?.timedOut) await unloadModel(model);
  }
  const { passed, output, error, seconds, timedOut, result } = outcome;
  const cost = { timing: result?.timing, usage: result?.usage };
  return { passed, agent: settings.agent, model: model.name, seconds, timedOut, ...cost, output, error, kept };
}

export function runCheck(options: CheckOptions): Promise<Checked> {
  return withScratch("check", (folder) => checkIn(folder, options));
}
