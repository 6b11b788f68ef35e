import { UsageError } from "../../base/errors.ts";
import { formatBytes, printable } from "../../base/text.ts";
import { findEntry, rankedEntries } from "../../config/catalog.ts";
import { isOwnServer } from "../../config/own-server.ts";
import { loadSettings, saveSettings } from "../../config/settings.ts";
import { ollamaVersion, rateCatalog } from "../../runtime/models/here.ts";
import { shortName } from "../../runtime/models/names.ts";
import { downloadBytes, obstacleTo } from "../../runtime/models/needs.ts";
import {
  bestOf,
  type Chosen,
  isReady,
  saveDefault,
  sizeEntry,
  type UseOptions,
  useModel,
} from "../../runtime/models/provision.ts";
import { notInstalled } from "../../runtime/models/store.ts";
import { confirm } from "../ask.ts";
import { windowArgument } from "../flags.ts";
import { interruption } from "../interrupt.ts";
import { examples, note, print, printJson } from "../output.ts";
import type { Define } from "../program.ts";
import { terminalProgress } from "../progress.ts";

interface Flags {
  context?: number;
  force?: boolean;
  yes?: boolean;
  acceptDigest?: string;
  json?: boolean;
}

/** The model that a name, a row of `satyrn models` or a memory size stands for. */
async function resolveChoice(choice: string, context: number | undefined): Promise<string> {
  if (/^\d+$/.test(choice)) {
    const rows = rankedEntries();
    const entry = rows[Number(choice) - 1];
    if (entry) return entry.name;
    throw new UsageError(
      `There is no row ${choice}.`,
      `Give 1 to ${rows.length}, or a memory size such as ${choice}gb.`,
    );
  }
  const ram = Number(/^(\d+(?:\.\d+)?)\s*g(?:i?b)?$/i.exec(choice)?.[1]);
  if (!ram) return choice;
  // Another machine is rated for the pinned Ollama, and this one may have an older build.
  const { ratings } = await rateCatalog({ ram }, context);
  const runnable = ratings.filter(({ entry }) => !obstacleTo(entry, ollamaVersion(), isReady(entry.name)));
  return bestOf(runnable).rating.entry.name;
}

/** A catalog model may be chosen now and pulled later; any other has to be read before it can be sized. */
async function choose(name: string, yes: boolean, options: UseOptions): Promise<Chosen> {
  if (isReady(name)) return useModel(name, options);
  const entry = findEntry(name);
  const size = entry && (await sizeEntry(entry, options));
  const question = entry ? `Download ${entry.name} (${formatBytes(downloadBytes(entry))})?` : `Download ${name}?`;
  if (yes || (await confirm(question))) return useModel(name, options);
  if (!entry || !size) throw notInstalled(name);
  note(`${entry.name} is not installed yet. Run: satyrn pull ${entry.name}`);
  return saveDefault(entry.name, size, options);
}

/** Another server's model is neither sized nor pulled here. */
function useElsewhere(model: string, { context, json }: Flags, server: string): void {
  saveSettings({ model, context });
  if (json) printJson({ model, context: context ?? null });
  else print(printable(`The default model is ${model}, at ${server}.`));
}

async function use(choice: string, flags: Flags): Promise<void> {
  const settings = loadSettings();
  if (!isOwnServer(settings)) return useElsewhere(choice, flags, settings.base_url ?? settings.provider);
  const wanted = await resolveChoice(choice.trim(), flags.context);
  const { name, context, fit, memoryBytes } = await choose(wanted, flags.yes ?? false, {
    progress: terminalProgress(),
    signal: interruption(),
    context: flags.context,
    force: flags.force,
    accept: flags.acceptDigest,
    confirm: (question) => confirm(question, false),
  });
  if (fit === "tight") note("It is a tight fit: close other programs.");
  if (fit === "too-big") note("It does not fit: expect swapping.");
  if (flags.json) return printJson({ model: name, context, fit, memoryBytes, installed: isReady(name) });
  const window = `a window of ${context} tokens (${formatBytes(memoryBytes)} of memory)`;
  print(printable(`The default model is ${shortName(name)}, with ${window}.`));
}

export const define: Define = (command) => {
  command
    .argument("<model>", "a name, a row number of `satyrn models`, or a memory size such as 16gb")
    .option("--context <tokens>", "the window, such as 8192 or 32k (default: the largest that fits)", windowArgument)
    .option("--force", "take a model or window that does not fit")
    .option("-y, --yes", "download it without asking")
    .option("--accept-digest <sha256>", "accept and record a tag that has changed upstream")
    .option("--json", "print JSON")
    .addHelpText("after", examples("satyrn use qwen3.5:9b --context 32k", "satyrn use 16gb --yes"))
    .action(use);
};
