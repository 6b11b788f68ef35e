import { join } from "node:path";
import { InvalidArgumentError } from "commander";
import { EXIT, SatyrnError } from "../../base/errors.ts";
import { formatSeconds, plural, printable } from "../../base/text.ts";
import { runBench } from "../../bench/bench.ts";
import { parseContender } from "../../bench/contender.ts";
import { markdownReport } from "../../bench/report/markdown.ts";
import { remarksOn, tablesOf } from "../../bench/report/tables.ts";
import { type RunResult, score } from "../../bench/score.ts";
import { type Bench, benchFolder } from "../../bench/store.ts";
import { DEFAULT_SUITE, loadSuite, SUITES } from "../../bench/suites/suite.ts";
import { loadSettings } from "../../config/settings.ts";
import type { ModelInfo } from "../../model/types.ts";
import { type AgentFlags, addAgentFlags, flagSettings, positiveArgument } from "../flags.ts";
import { interruption } from "../interrupt.ts";
import { examples, note, print, printJson, table } from "../output.ts";
import type { Define } from "../program.ts";
import { terminalProgress } from "../progress.ts";
import { openModel } from "../session.ts";

interface Flags extends Omit<AgentFlags, "agent"> {
  agent?: string[];
  suite: string;
  task?: string[];
  language?: string[];
  from?: string;
  runs: number;
  batch: number;
  timeout: number;
  warm?: boolean;
  fresh?: boolean;
  markdown?: boolean;
}

const repeated = (text: string, earlier: string[] = []) => [...earlier, text];

function countArgument(text: string): number {
  if (!/^[1-9]\d{0,2}$/.test(text)) throw new InvalidArgumentError("Give a whole number from 1 to 999.");
  return Number(text);
}

function announce(result: RunResult, bench: Bench): void {
  const { task, agent, model, usage } = result;
  const verdict = result.passed ? "pass" : result.timedOut ? "TIME" : "FAIL";
  const who = bench.plan.models.length > 1 ? `${agent} on ${model}` : agent;
  const tokens = `read ${usage.read} (${usage.cached} reused), wrote ${usage.written}, ${plural(result.turns, "turn")}`;
  const error = result.error ? `: ${result.error.split("\n")[0]}` : "";
  note(
    `[${bench.results.length}/${bench.planned}] ${verdict} ${task}  ${who}  ${formatSeconds(result.seconds)}, ${tokens}${error}`,
  );
}

function report(bench: Bench, flags: Flags): void {
  const scored = score(bench.results);
  const folder = benchFolder(bench.id);
  if (flags.json) printJson({ ...scored, plan: bench.plan, machine: bench.machine, results: bench.results, folder });
  else if (flags.markdown) print(markdownReport(bench, scored).trimEnd());
  else {
    const tables = tablesOf(scored).map(({ heading, rows }) =>
      table(
        heading,
        rows.map((row) => row.map(printable)),
      ),
    );
    print([...tables, printable(remarksOn(bench, scored).join("\n"))].join("\n\n"));
  }
  note(`Charts: ${join(folder, "report.html")}\nTranscripts: ${join(folder, "runs")}`);
}

async function bench(names: string[], flags: Flags): Promise<void> {
  const [progress, signal] = [terminalProgress(), interruption()];
  const given = flagSettings({ ...flags, agent: undefined, mode: flags.mode ?? "auto" });
  const settings = loadSettings({ flags: given });
  const contenders = [...new Set(flags.agent ?? ["satyrn"])].map((label) => parseContender(label, settings));
  const tasks = await loadSuite(flags.suite, {
    names: flags.task,
    languages: flags.language,
    from: flags.from,
    progress,
  });
  const wanted = new Set([...names, ...(flags.model ? [flags.model] : [])]);
  const models = new Map<string, ModelInfo>();
  for (const model of wanted.size > 0 ? wanted : [settings.model]) {
    // --dialect is for satyrn's agent alone: the others are configured by what the model is best at.
    const { info } = await openModel({ ...settings, model, dialect: undefined }, progress, signal);
    models.set(info.name, info);
  }
  const options = { ...flags, warm: flags.warm ?? false, tasks, contenders, models: [...models.values()], settings };
  try {
    report(await runBench({ ...options, progress, signal, onResult: announce }), flags);
  } catch (error) {
    if (!signal.aborted) throw error;
    throw new SatyrnError("Interrupted.", "Run the same command again to resume.", { exitCode: EXIT.interrupted });
  }
}

export const define: Define = (command) => {
  command
    .argument("[models...]", "the models to measure (default: the default model)")
    .option("--agent <name>", "an agent, such as satyrn, satyrn:native, aider or pi; repeatable", repeated)
    .option("--suite <name>", `${SUITES.join(", ")}, or a folder of tasks`, DEFAULT_SUITE)
    .option("--task <id>", "only this task, or those that match a glob; repeatable", repeated)
    .option("--language <name>", "only tasks in this language; repeatable", repeated)
    .option("--from <folder>", "a local copy of Polyglot")
    .option("--runs <count>", "how often to run each task", countArgument, 1)
    .option("--batch <count>", "tasks that an agent does before the next one's turn", countArgument, 1)
    .option("--timeout <seconds>", "the time limit of each try", positiveArgument, 600)
    .option("--warm", "start each task with the model loaded and the agent's fixed prompt read")
    .option("--fresh", "start over, even if the same bench was interrupted")
    .option("--markdown", "print Markdown");
  addAgentFlags(command, ["agent", "timeout", "verify", "trust"])
    .addHelpText(
      "after",
      examples("satyrn bench", "satyrn bench --warm --suite report --agent satyrn --agent aider --agent pi"),
    )
    .action(bench);
};
