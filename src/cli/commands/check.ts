import kleur from "kleur";
import { EXIT } from "../../base/errors.ts";
import { formatSeconds, printable } from "../../base/text.ts";
import { type Checked, runCheck } from "../../bench/check.ts";
import { loadSettings } from "../../config/settings.ts";
import { findLauncher } from "../../launchers/registry.ts";
import { type AgentFlags, addAgentFlags, flagSettings, positiveArgument } from "../flags.ts";
import { interruption } from "../interrupt.ts";
import { examples, print, printJson } from "../output.ts";
import type { Define } from "../program.ts";
import { terminalProgress } from "../progress.ts";
import { openModel } from "../session.ts";

function describe({ passed, agent, model, seconds, timing, usage, output, error, kept }: Checked): string {
  const time = (ms: number) => formatSeconds(ms / 1000);
  const verdict = passed ? kleur.green("PASS") : kleur.red("FAIL");
  const lines = [
    `${agent} on ${model}, in ${formatSeconds(seconds)}`,
    timing &&
      usage &&
      `load ${time(timing.loadMs)}, read ${time(timing.readMs)} (${usage.read - usage.cached} tokens), write ${time(timing.writeMs)} (${usage.written} tokens)`,
    error,
    output,
    `Files and transcript: ${kept}`,
  ];
  return `${verdict} ${printable(lines.filter(Boolean).join("\n"))}`;
}

async function check(flags: AgentFlags & { timeout: number }): Promise<void> {
  const [progress, signal] = [terminalProgress(), interruption()];
  const settings = loadSettings({ flags: flagSettings({ ...flags, mode: flags.mode ?? "auto" }) });
  findLauncher(settings.agent, settings.agents);
  const { info } = await openModel(settings, progress, signal);
  // The user's own verifier is for their projects.
  const own = { ...settings, verify: undefined };
  const checked = await runCheck({ settings: own, model: info, seconds: flags.timeout, progress, signal });
  if (flags.json) printJson(checked);
  else print(describe(checked));
  process.exitCode = checked.passed ? EXIT.done : checked.timedOut ? EXIT.timeout : EXIT.failed;
}

export const define: Define = (command) => {
  command.option("--timeout <seconds>", "stop after this long", positiveArgument, 3600);
  addAgentFlags(command, ["timeout", "verify", "trust"])
    .addHelpText("after", examples("satyrn check", "satyrn check --model qwen3.5:4b --agent pi --json"))
    .action(check);
};
