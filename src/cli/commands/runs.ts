import { Option } from "commander";
import { printable } from "../../base/text.ts";
import { salvage } from "../../runs/checkouts.ts";
import { applyRun, chosenAttempt, discardRun, reportOf } from "../../runs/results.ts";
import { routeStats } from "../../runs/stats.ts";
import { RunStore } from "../../runs/store.ts";
import { findSite, wholeArgument } from "../background.ts";
import { examples, print, printJson } from "../output.ts";
import type { Define } from "../program.ts";
import { runsTable, runText, statsTable, transcriptText } from "../run-text.ts";
import { subcommand } from "../subcommand.ts";

interface Flags {
  json?: boolean;
  all?: boolean;
  limit: number;
  attempt?: number;
  diff?: boolean;
  transcript?: boolean;
  force?: boolean;
}

const APPLIED = {
  exact: "Applied as one commit.",
  replayed: "Applied as one commit, on top of later ones that it was not verified with.",
  present: "This branch already has its changes.",
};

async function openRuns(): Promise<RunStore> {
  const runs = await RunStore.open();
  await salvage(runs);
  return runs;
}

const scopeOf = ({ all }: Flags) => (all ? undefined : findSite()?.project);

async function list(flags: Flags): Promise<void> {
  const project = scopeOf(flags);
  const runs = (await openRuns()).list({ project, limit: flags.limit });
  if (flags.json) printJson({ runs });
  else
    print(
      runs.length > 0 ? runsTable(runs, !project) : 'No runs yet. Start one with: satyrn run "a task" --verify COMMAND',
    );
}

async function show(id: string, flags: Flags): Promise<void> {
  const runs = await openRuns();
  const report = await reportOf(runs, id, flags.attempt);
  const attempt = chosenAttempt(report.attempts, flags.attempt);
  const transcript = flags.transcript && attempt ? runs.transcript(attempt) : undefined;
  if (flags.json) printJson({ ...report, transcript });
  else if (transcript) print(transcriptText(transcript));
  // A patch that is piped on must keep its bytes.
  else if (flags.diff) print(process.stdout.isTTY ? printable(report.diff) : report.diff);
  else print(runText(report));
}

async function apply(id: string, flags: Flags): Promise<void> {
  const { run, how } = await applyRun(await openRuns(), id, flags);
  if (flags.json) printJson({ id: run.id, status: run.status, how });
  else print(printable(`${APPLIED[how]} (${run.project})`));
}

async function discard(ids: string[], { json }: Flags): Promise<void> {
  const runs = await openRuns();
  const discarded = [];
  for (const { id } of ids.map((given) => runs.get(given))) {
    const { branch } = await discardRun(runs, id);
    discarded.push({ id, keptBranch: branch });
    if (!json) print(`Discarded run ${id}.${branch ? ` ${branch} has commits of yours, and stays.` : ""}`);
  }
  if (json) printJson({ discarded });
}

async function stats(flags: Flags): Promise<void> {
  const routes = routeStats(await openRuns(), scopeOf(flags));
  if (flags.json) printJson({ routes });
  else print(routes.length > 0 ? statsTable(routes) : "No attempt has been recorded yet.");
}

export const define: Define = (command) => {
  command.addHelpText("after", examples("satyrn runs", "satyrn runs show 3f9a --diff", "satyrn runs apply 3f9a"));
  const all = ["--all", "of every project"] as const;
  const attempt = [
    "--attempt <number>",
    "which attempt (default: the last that changed anything)",
    wholeArgument,
  ] as const;
  subcommand(command, "list", "list the newest runs", "--all", { isDefault: true })
    .option(...all)
    .option("--limit <count>", "how many", wholeArgument, 30)
    .action(list);
  subcommand(command, "show <run>", "show a run's attempts, evidence and diff", "3f9a --transcript")
    .addOption(new Option("--diff", "print only the whole diff").conflicts("transcript"))
    .option("--transcript", "print what the agent did")
    .option(...attempt)
    .action(show);
  subcommand(command, "apply <run>", "add a run's commit to the current branch", "3f9a")
    .option("--force", "even if it did not pass")
    .option(...attempt)
    .action(apply);
  subcommand(command, "discard <runs...>", "remove a run's branch and changes, and keep its record", "3f9a").action(
    discard,
  );
  subcommand(command, "stats", "show pass rate, time and failures for each route", "--all")
    .option(...all)
    .action(stats);
};
