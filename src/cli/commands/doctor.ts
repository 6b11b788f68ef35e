import { EXIT } from "../../base/errors.ts";
import { findProgram } from "../../base/process.ts";
import { plural } from "../../base/text.ts";
import { findBubblewrap } from "../../config/bubblewrap.ts";
import { isOwnServer } from "../../config/own-server.ts";
import { loadSettings, type Settings } from "../../config/settings.ts";
import { openSandbox } from "../../guard/sandbox.ts";
import { listModels } from "../../model/connect.ts";
import { thisMachine } from "../../runtime/models/here.ts";
import { bubblewrapHint } from "../../runtime/sandbox.ts";
import { type AgentFlags, addAgentFlags, flagSettings } from "../flags.ts";
import { type Check, check, checkText, ok, type Verdict, warn } from "../health/check.ts";
import { extensionChecks } from "../health/extensions.ts";
import { diskState, gpuState, ownServerChecks, settingsState } from "../health/install.ts";
import { interruption } from "../interrupt.ts";
import { machineText } from "../machine-text.ts";
import { examples, print, printJson } from "../output.ts";
import type { Define } from "../program.ts";
import { terminalProgress } from "../progress.ts";

type Flags = AgentFlags & { probe?: boolean };

function sandboxFix(settings: Settings): string {
  if (!settings.sandbox.enabled) return "Set enabled = true under [sandbox] in the settings.";
  if (process.platform !== "linux") return "Use --mode ask, or on Windows run satyrn inside WSL2.";
  return findBubblewrap() ? "Allow unprivileged user namespaces for bwrap: see docs/safety.md." : bubblewrapHint();
}

async function sandboxState(folder: string, settings: Settings): Promise<Verdict> {
  const sandbox = openSandbox({ folder, ...settings.sandbox });
  try {
    if (await sandbox.available()) return ok("commands run confined");
    return warn(`none, so commands ask first: ${sandbox.whyNot}`, sandboxFix(settings));
  } finally {
    await sandbox.close();
  }
}

function gitState(): Verdict {
  const git = findProgram("git");
  return git ? ok(git) : warn("not found", "Install git: background runs and tasks need it.");
}

async function otherServerState({ provider, base_url: url }: Settings): Promise<Verdict> {
  const models = await listModels({ provider, url });
  return ok(`${url ?? provider} answers, with ${plural(models.length, "model")}`);
}

async function examine(folder: string, flags: Flags): Promise<Check[]> {
  const valid = await check("settings", () => settingsState(folder));
  // Every other check reads the settings, and would only repeat their fault.
  if (valid.state === "fail") return [valid];
  const settings = loadSettings({ folder, flags: flagSettings(flags) });
  const own = isOwnServer(settings);
  const checks = await Promise.all([
    valid,
    check("machine", async () => ok(machineText(await thisMachine()))),
    check("disk", diskState),
    ...(own
      ? [...ownServerChecks(settings), check("gpu", gpuState)]
      : [check("server", () => otherServerState(settings))]),
    check("sandbox", () => sandboxState(folder, settings)),
    check("git", gitState),
    ...(await extensionChecks(folder, settings)),
  ]);
  if (!flags.probe || checks.some((item) => item.state === "fail")) return checks;
  const { probe } = await import("../health/agent.ts");
  return [...checks, ...(await probe(settings, { progress: terminalProgress(), signal: interruption() }))];
}

export const define: Define = (command) =>
  addAgentFlags(command, ["agent", "mode", "verify", "timeout", "trust"])
    .option("--probe", "also have the model make a real tool call, and show the window's budget")
    .addHelpText("after", examples("satyrn doctor", "satyrn doctor --probe"))
    .action(async (flags: Flags) => {
      const checks = await examine(process.cwd(), flags);
      const healthy = checks.every((item) => item.state !== "fail");
      if (flags.json) printJson({ ok: healthy, checks });
      else print(checks.map(checkText).join("\n"));
      if (!healthy) process.exitCode = EXIT.failed;
    });
