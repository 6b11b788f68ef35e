import { resolve } from "node:path";
import { SatyrnError } from "../../base/errors.ts";
import { withLock } from "../../base/lock.ts";
import type { Progress } from "../../base/progress.ts";
import { printable } from "../../base/text.ts";
import { runtimePath } from "../../config/paths.ts";
import { loadSettings } from "../../config/settings.ts";
import { installAgent } from "../../launchers/install.ts";
import { findLauncher } from "../../launchers/registry.ts";
import { installBundle } from "../../runtime/bundle/install.ts";
import { isReady, provisionModel } from "../../runtime/models/provision.ts";
import type { PullOptions } from "../../runtime/models/pull.ts";
import { requireOllama } from "../../runtime/ollama.ts";
import { installOllama } from "../../runtime/ollama-install.ts";
import { provisionSandbox } from "../../runtime/sandbox.ts";
import { ensureCurrentServer, refreshServer } from "../../runtime/server.ts";
import { confirm, hasTerminal } from "../ask.ts";
import { examples, print, printJson } from "../output.ts";
import type { Define } from "../program.ts";
import { terminalProgress } from "../progress.ts";

interface Flags {
  /** False after --no-model. */
  model?: string | false;
  agent?: string;
  from?: string;
  upgrade?: boolean;
  acceptDigest?: string;
  yes?: boolean;
  json?: boolean;
}

/** Installs a bundle, and gives the model to use: one that needs no download, or none. */
async function fromBundle(file: string, named: Flags["model"], options: PullOptions): Promise<string | false> {
  const held = await installBundle(resolve(file), { ...options, models: named !== false });
  if (named && !isReady(named)) {
    throw new SatyrnError(`The bundle does not hold ${named}.`, `Its models are: ${held.join(", ") || "none"}.`);
  }
  return named ?? [loadSettings().model, ...held].find((name) => name && isReady(name)) ?? false;
}

/** Each step can be killed at any point and is quick when it has been done, so Ctrl+C needs no handling. */
async function provision(flags: Flags, progress: Progress) {
  const agree = async (question: string) => flags.yes || !hasTerminal() || confirm(question);
  // A tag that has moved is never accepted by default.
  const acceptMoved = async (question: string) => !flags.yes && confirm(question, false);
  const pulling = { progress, accept: flags.acceptDigest, confirm: acceptMoved };
  let wanted = flags.model;
  if (flags.from) {
    wanted = await fromBundle(flags.from, wanted, pulling);
  } else {
    await installOllama({ progress, agree, upgrade: flags.upgrade });
    await provisionSandbox(progress);
  }
  await refreshServer({ progress });
  const model = wanted === false ? undefined : await provisionModel({ ...pulling, model: wanted });
  if (flags.agent) await installAgent(flags.agent, progress);
  return { model, server: model && (await ensureCurrentServer({ progress })) };
}

async function setup(flags: Flags): Promise<void> {
  // A mistyped name fails before anything is downloaded.
  if (flags.agent) findLauncher(flags.agent);
  const progress = terminalProgress();
  const { model, server } = await withLock(runtimePath("setup"), () => provision(flags, progress), { progress });
  const { version, source } = requireOllama();
  if (flags.json) {
    const [name = null, context = null, url = null] = [model?.name, model?.context, server?.url];
    return printJson({ ollama: { version, source }, model: name, context, url });
  }
  const lines = [
    `Ollama ${version} is ${server ? `running at ${server.url}` : "installed."}`,
    source !== "official" &&
      "This is conda-forge's older build. To try the pinned release again: satyrn setup --upgrade",
    model && `The model is ${model.name}, with a window of ${model.context} tokens.`,
    `Next: satyrn ${model ? "check" : "models"}`,
  ];
  print(printable(lines.filter(Boolean).join("\n")));
}

export const define: Define = (command) =>
  command
    .option("-m, --model <name>", "this model and no other (default: the best for this machine)")
    .option("--no-model", "install Ollama alone")
    .option("--agent <name>", "also install aider, pi, opencode, codex or open-interpreter")
    .option("--from <bundle>", "install from a file that satyrn bundle wrote, with no network")
    .option("--upgrade", "replace conda-forge's build with the pinned release, if that can be reached")
    .option("--accept-digest <sha256>", "accept a tag that has moved to this digest")
    .option("-y, --yes", "take every default without asking")
    .option("--json", "print JSON")
    .addHelpText("after", examples("satyrn setup --yes", "satyrn setup --from satyrn-linux-x64.tar"))
    .action(setup);
