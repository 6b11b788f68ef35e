import { EXIT, UsageError } from "../../base/errors.ts";
import { findLauncher } from "../../launchers/registry.ts";
import { requireSandbox } from "../../runs/judge.ts";
import { type Report, reportOf } from "../../runs/results.ts";
import { chainOf, DEFAULT_ROUTE, routeNames } from "../../runs/routes.ts";
import { carryOut } from "../../runs/run.ts";
import { estimate } from "../../runs/stats.ts";
import { newRunId, RunStore } from "../../runs/store.ts";
import { headOf } from "../../workspace/worktree/git.ts";
import {
  addOrderFlags,
  chooseRoutes,
  limitsOf,
  noteUncommitted,
  type OrderFlags,
  openWorkshop,
  requireSite,
  textArgument,
  titleOf,
  type WorkFlags,
} from "../background.ts";
import { addAgentFlags } from "../flags.ts";
import { examples, print, printJson } from "../output.ts";
import type { Define } from "../program.ts";
import { estimatesTable, runText } from "../run-text.ts";

type Flags = WorkFlags & OrderFlags & { estimate?: boolean };

async function predict(flags: Flags): Promise<void> {
  const choice = chooseRoutes(requireSite(), flags);
  const chains = (flags.route ? [flags.route] : routeNames(choice.settings)).map((name) => chainOf(name, choice));
  const estimates = estimate(await RunStore.open(), choice.project, chains);
  if (flags.json) printJson({ estimates });
  else print(estimatesTable(estimates));
}

function exitCodeOf({ passed, status, attempts }: Report): number {
  if (status === "interrupted") return EXIT.interrupted;
  return passed ? EXIT.done : attempts.at(-1)?.outcome === "timeout" ? EXIT.timeout : EXIT.failed;
}

async function run(prompt: string | undefined, flags: Flags): Promise<void> {
  if (flags.estimate) return predict(flags);
  if (!prompt) throw new UsageError("There is no task.", 'Give one: satyrn run "fix the parser" --verify "npm test"');
  const site = requireSite();
  const chain = chainOf(flags.route ?? DEFAULT_ROUTE, chooseRoutes(site, flags));
  const [first] = chain;
  if (first.verifiers.length + first.reviewers.length === 0) {
    throw new UsageError(
      "Nothing could prove the task done.",
      'Name a command that must pass, such as --verify "npm test".',
    );
  }
  for (const { settings } of chain) findLauncher(settings.agent, settings.agents);
  const base = await headOf(site.project);
  await requireSandbox(first, site.project);
  await noteUncommitted(site.project);
  const shop = await openWorkshop(site.project, flags);
  const order = { ...site, base, prompt, title: titleOf(prompt), limits: limitsOf(flags) };
  const { id } = await carryOut(shop.runs.create(newRunId(), first.name, order), chain, shop);
  const report = await reportOf(shop.runs, id);
  if (flags.json) printJson(report);
  else print(runText(report));
  process.exitCode = exitCodeOf(report);
}

export const define: Define = (command) => {
  addOrderFlags(command.argument("[task]", "what to do", textArgument)).option(
    "--estimate",
    "predict each route's time and chance, and run nothing",
  );
  addAgentFlags(command, ["verify"])
    .addHelpText("after", examples('satyrn run "fix the date parser" --verify "npm test"', "satyrn run --estimate"))
    .action(run);
};
