import { capText } from "../workspace/output.ts";
import { testCommand } from "../workspace/project-tests.ts";
import { namesIn } from "../workspace/source/words.ts";
import type { Parts } from "./parts.ts";
import type { Surroundings } from "./turn.ts";
import { steady } from "./watch.ts";

/** The project's own tests are a help that nobody asked for, so they get little time. */
const TEST_SECONDS = 30;
const VERIFY_SECONDS = 3600;
/** A verifier slower than this runs only when the model stops, not after each change. */
const QUICK_MS = 30_000;
/** Tests this quick take less time than the model would take to ask for them. */
const INSTANT_MS = 3000;

export const TESTS_PASS = "The related tests were run, and pass.";

export interface CheckRun {
  command: string;
  passed: boolean;
  output: string;
  ms: number;
}

export function describeFailure({ command, output }: CheckRun): string {
  return `\`${command}\` fails:\n${output}`;
}

/** Runs the person's verifier, or else the project's own tests, so that the model need not spend turns on them. */
export class Checks {
  /** The last verdict of each command. */
  private readonly verdicts: Map<string, boolean>;
  private readonly parts: Parts;
  private readonly listed: readonly string[];
  private readonly signal: AbortSignal;
  private readonly beforeChange: () => Promise<void>;
  private first: CheckRun | undefined;
  private last: CheckRun | undefined;
  private isStale = true;
  private hasLooked = false;

  constructor(parts: Parts, listed: readonly string[], around: Surroundings) {
    this.verdicts = around.tally.verdicts;
    this.parts = parts;
    this.listed = listed;
    this.signal = around.signal;
    this.beforeChange = () => around.beforeChange([]);
  }

  /** Runs the check on the untouched project, once. `paths` are the files about to change, where known. */
  async baseline(paths: readonly string[] = []): Promise<CheckRun | undefined> {
    if (!this.hasLooked)
      this.first = await this.run(this.parts.verify ?? testCommand(this.parts.files.folder, this.listed, paths));
    this.hasLooked = true;
    return this.first;
  }

  noteChange(): void {
    this.isStale = true;
  }

  /** A command of the model's own that is the check need not be run again. */
  noteCommand(command: string, passed: boolean): void {
    if (command === this.first?.command || /\b(test|pytest|unittest|vitest|jest|check|lint|tsc|make)\b/.test(command)) {
      this.verdicts.set(command, passed);
      this.isStale = Boolean(this.parts.verify);
      this.last = this.first;
    }
  }

  /** Whether the verifier, which failed at first, passes now. */
  async hasTurnedGreen(): Promise<boolean> {
    if (!this.parts.verify || this.first?.passed !== false || this.first.ms > QUICK_MS || !this.isStale) return false;
    return (await this.run(this.parts.verify))?.passed === true;
  }

  /** Whether the project's own tests are quick, and pass now. A failure waits, since the work may be half done. */
  async passesAtOnce(): Promise<boolean> {
    if (this.parts.verify || !this.first || this.first.ms > INSTANT_MS) return false;
    // The change has landed, and its result must still be told after an interruption.
    const now = await this.run(this.first.command).catch((error) =>
      this.signal.aborted ? undefined : Promise.reject(error),
    );
    return now?.passed === true;
  }

  /** The failure that the model should put right before it stops, if there is one. */
  async failure(touched: string): Promise<CheckRun | undefined> {
    const { verify } = this.parts;
    if (!verify && !this.isStale && this.last === this.first) return undefined;
    const now = this.isStale ? await this.run(verify ?? this.first?.command) : this.last;
    if (!now || now.passed) return undefined;
    const wasSo = this.first && steady(this.first.output) === steady(now.output);
    const names = new Set(namesIn(touched).filter((name) => name.length > 3));
    return verify || !wasSo || namesIn(now.output).some((name) => names.has(name)) ? now : undefined;
  }

  private async run(command: string | undefined): Promise<CheckRun | undefined> {
    if (!command) return undefined;
    const { guard, commands, executor, speaker, emit, verify } = this.parts;
    const { verdict, sandboxed, readOnly } = await guard.judge("bash", [{ kind: "command", command }]);
    // The person chose the verifier. Tests that satyrn found run only where the model could run them unasked.
    if (!verify && (verdict !== "allow" || readOnly)) return undefined;
    // Tests can change files as any command can, and the model may have written them.
    await this.beforeChange();
    const started = performance.now();
    const options = { signal: this.signal, budget: speaker.budget(12, 0.12) };
    emit({ type: "phase", phase: "running" });
    emit({ type: "tool_start", name: "check", summary: command });
    const { exitCode, content } = await executor.report(
      { name: "check", arguments: { command } },
      options,
      async () => {
        const onOutput = (text: string) => emit({ type: "tool_output", text });
        const result = await commands.run(command, {
          signal: this.signal,
          budget: options.budget * 10,
          sandboxed,
          readOnly,
          onOutput,
          seconds: verify ? VERIFY_SECONDS : TEST_SECONDS,
        });
        return {
          summary: command,
          exitCode: result.exitCode,
          failed: result.exitCode !== 0,
          content: capText(essence(result.text, this.parts.files.folder), options.budget) || "(no output)",
        };
      },
    );
    this.signal.throwIfAborted();
    this.isStale = false;
    if (!verify && (exitCode === undefined || exitCode === 127 || /No module named '?pytest/.test(content)))
      return undefined;
    this.verdicts.set(command, exitCode === 0);
    this.last = { command, passed: exitCode === 0, output: content, ms: performance.now() - started };
    return this.last;
  }
}

/** Lines of a test run that say nothing about the fault: rules, tallies, and frames outside the project. */
const CHAFF =
  /^\s*([-=_~^]{3,}.*|[.FEs]*|\.\.\.|---|Ran \d+ tests? in .*|FAILED \(.*|Traceback \(most.*|TAP version.*|ok \d+ .*|✔.*|# (Subtest|tests|suites|pass|fail|cancelled|skipped|todo|duration_ms).*|ℹ .*|1\.\.\d+|TestContext\.<anonymous>.*|Expected values to be .*|error: \|-|(duration_ms|type|failureType|code|name|operator|generatedMessage|stack|diff):.*|.*\bnode:(internal|async_hooks)\b.*|Node\.js v.*)$/;

function essence(output: string, folder: string): string {
  const lines = output.replaceAll(`file://${folder}/`, "").replaceAll(`${folder}/`, "").split("\n");
  const kept = lines
    .filter((line) => !CHAFF.test(line))
    .map((line) => line.replace(/^(FAIL|ERROR): (\w+) \(.*\)$/, "$1: $2"));
  return kept.join("\n") || output.trim();
}
