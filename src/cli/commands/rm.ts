import { SatyrnError, UsageError } from "../../base/errors.ts";
import { formatBytes, printable, suggest } from "../../base/text.ts";
import { shortName } from "../../runtime/models/names.ts";
import { type Removal, removeLeftovers, removeModel } from "../../runtime/models/remove.ts";
import { findInstalled, type InstalledModel, installedModels } from "../../runtime/models/store.ts";
import { examples, note, print, printJson } from "../output.ts";
import type { Define } from "../program.ts";
import { terminalProgress } from "../progress.ts";

/** Every name is looked up before any model is removed, so that a slip removes nothing. */
function lookUp(names: string[]): InstalledModel[] {
  const models = installedModels();
  const known = models.map((model) => shortName(model.name));
  const found = names.map((name) => {
    const model = findInstalled(name, models);
    if (model) return model;
    throw new SatyrnError(
      `The model ${name} is not installed.`,
      known.length > 0 ? suggest(name, known) : "No model is.",
    );
  });
  return [...new Set(found)];
}

async function remove(names: string[], flags: { unfinished?: boolean; json?: boolean }): Promise<void> {
  if (names.length === 0 && !flags.unfinished) {
    throw new UsageError("Name a model to remove.", "satyrn models shows which are installed.");
  }
  const job = { progress: terminalProgress() };
  const removed: Removal[] = [];
  for (const model of lookUp(names)) removed.push(await removeModel(model, job));
  const unfinishedBytes = flags.unfinished ? await removeLeftovers(job) : undefined;
  if (removed.some((removal) => removal.wasDefault))
    note("That was the default model. Choose another: satyrn use MODEL");
  if (flags.json) return printJson({ removed, unfinishedBytes });
  for (const { name, freedBytes } of removed)
    print(printable(`Removed ${shortName(name)}, which freed ${formatBytes(freedBytes)}.`));
  if (unfinishedBytes !== undefined) print(`Removed ${formatBytes(unfinishedBytes)} of unfinished downloads.`);
}

export const define: Define = (command) =>
  command
    .argument("[model...]", "installed models")
    .option("--unfinished", "remove what interrupted downloads left")
    .option("--json", "print JSON")
    .addHelpText("after", examples("satyrn rm qwen3:8b", "satyrn rm --unfinished"))
    .action(remove);
