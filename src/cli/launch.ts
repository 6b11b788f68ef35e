// `code --agent` for an agent other than satyrn's own.
import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { EXIT, UsageError } from "../base/errors.ts";
import { printable } from "../base/text.ts";
import { runtimePath } from "../config/paths.ts";
import { loadSettings } from "../config/settings.ts";
import { type LaunchOptions, prepareLaunch } from "../launchers/launch.ts";
import { launcherOf } from "../launchers/registry.ts";
import type { Launcher } from "../launchers/types.ts";
import { attempt } from "../runs/attempt.ts";
import { execConfined } from "../runs/exec.ts";
import { capText } from "../workspace/output.ts";
import { hasTerminal } from "./ask.ts";
import { type AgentFlags, flagSettings } from "./flags.ts";
import { interruption } from "./interrupt.ts";
import { note, print, printJson } from "./output.ts";
import { terminalProgress } from "./progress.ts";
import { openModel } from "./session.ts";
import { piped } from "./unattended.ts";

type Flags = AgentFlags & { prompt?: string; continue?: boolean; resume?: string };
type Options = Omit<LaunchOptions, "home"> & { signal: AbortSignal };

const VERIFY_SECONDS = 3600;

async function converse(launcher: Launcher, options: Options): Promise<number> {
  const { agent } = options.settings;
  const launch = await prepareLaunch(launcher, { ...options, home: runtimePath("agents", agent, "settings") });
  note(`Starting ${agent}. Its own rules apply, not satyrn's guard, sandbox or undo.`);
  const [file = "", ...args] = launch.argv;
  // Ctrl+C reaches the agent from the terminal, and is for it to handle.
  process.removeAllListeners("SIGINT").on("SIGINT", () => {});
  const child = spawn(file, args, { cwd: options.folder, env: launch.env, stdio: "inherit" });
  options.signal.addEventListener("abort", () => child.kill());
  const [exitCode] = await once(child, "exit").finally(launch.close);
  return exitCode ?? EXIT.interrupted;
}

async function ask(typed: string, flags: Flags, options: Options): Promise<number> {
  const { folder, settings, signal } = options;
  const { agent, verify, sandbox } = settings;
  const input = capText(await piped(typed.trim() !== "", signal), Math.floor(options.model.context / 2));
  const prompt = [input, typed].filter((part) => part.trim()).join("\n\n");
  if (!prompt) throw new UsageError("The request is empty.", 'Give one with -p "TEXT".');
  // Apart from the person's settings, since what an unattended agent wrote there would later run unconfined.
  const project = createHash("sha256").update(folder).digest("hex").slice(0, 16);
  const home = runtimePath("agents", agent, "unattended", project);
  const verifier = async () => {
    const { exitCode, output } = await execConfined(verify ?? "", {
      ...sandbox,
      permissions: options.settings.permissions,
      folder,
      seconds: VERIFY_SECONDS,
      signal,
    });
    return { passed: exitCode === 0, output: exitCode === 0 ? "" : `${verify} failed:\n${output}` };
  };
  const request = { prompt, followUp: flags.continue, seconds: flags.timeout, verifier: verify ? verifier : undefined };
  const { passed, timedOut, answer, error, output, seconds } = await attempt({ ...options, ...request, home });
  const reason = timedOut ? "timeout" : passed ? "done" : "error";
  const message = [error, output].filter(Boolean).join("\n");
  if (flags.json)
    printJson({ type: "result", reason, text: answer, agent, seconds, error: passed ? undefined : { message } });
  else if (answer) print(printable(answer));
  if (!passed) note(`${agent}: ${message}`);
  return passed ? EXIT.done : timedOut ? EXIT.timeout : EXIT.failed;
}

export async function launch(folder: string, flags: Flags, passThrough: readonly string[]): Promise<number> {
  const settings = loadSettings({ folder, flags: flagSettings(flags), trust: flags.trust });
  const { agent } = settings;
  const launcher = launcherOf(agent, settings.agents);
  if (flags.continue ? flags.prompt === undefined : flags.resume) {
    throw new UsageError(`${agent} keeps its own conversations.`, "Pass its own option for resuming after --.");
  }
  if (flags.prompt === undefined && !hasTerminal() && passThrough.length === 0) {
    throw new UsageError(`Talking to ${agent} needs a terminal.`, 'Give it one request with -p "TEXT".');
  }
  const [progress, signal] = [terminalProgress(), interruption()];
  const { info } = await openModel(settings, progress, signal);
  const options = { folder, settings, model: info, extra: passThrough, progress, signal };
  return flags.prompt === undefined ? converse(launcher, options) : ask(flags.prompt, flags, options);
}
