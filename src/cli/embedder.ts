import { formatBytes } from "../base/text.ts";
import { findEntry } from "../config/catalog.ts";
import { isOwnServer } from "../config/own-server.ts";
import type { EmbedderSettings } from "../config/schema/lookup.ts";
import type { Job } from "../runtime/job.ts";
import { embeddingEntries, installedEmbedder, pullEmbedder } from "../runtime/models/embedding.ts";
import { downloadBytes } from "../runtime/models/needs.ts";
import { isReady } from "../runtime/models/provision.ts";
import { pullModel } from "../runtime/models/pull.ts";
import { installedOllama } from "../runtime/ollama.ts";
import { confirm } from "./ask.ts";
import { note } from "./output.ts";

/** A provider and its address go together, so a later layer that gives either replaces both. */
function overlay(earlier: EmbedderSettings, later: EmbedderSettings): EmbedderSettings {
  const { provider, base_url } = later.provider || later.base_url ? later : earlier;
  return { model: later.model ?? earlier.model, provider, base_url };
}

/**
 * The embedding model that `layers` name, later winning, or else the catalog's, downloaded if the person agrees.
 * Undefined when none was named and none can be had.
 */
export async function chooseEmbedder(
  layers: readonly EmbedderSettings[],
  options: Job & { yes?: boolean },
): Promise<EmbedderSettings | undefined> {
  const source = layers.reduce(overlay, {});
  if (!isOwnServer({ ...source, provider: source.provider ?? "ollama" })) return source;
  const model = source.model ?? installedEmbedder();
  const entry = model ? findEntry(model) : embeddingEntries()[0];
  const canPull = entry?.embedding && !isReady(entry.name) && installedOllama();
  const question = entry && `Download ${entry.name} (${formatBytes(downloadBytes(entry))}) to search by meaning?`;
  if (canPull && question && (options.yes || (await confirm(question)))) {
    if (!model) return { ...source, model: await pullEmbedder(entry, options) };
    await pullModel(model, options);
  }
  if (model) return { ...source, model };
  note(`To search by meaning too, run: ${installedOllama() ? "" : "satyrn setup, then "}satyrn index build --yes`);
  return undefined;
}
