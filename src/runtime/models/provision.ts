import { SatyrnError, UsageError } from "../../base/errors.ts";
import { formatBytes } from "../../base/text.ts";
import { type CatalogEntry, findEntry } from "../../config/catalog.ts";
import { isOwnServer } from "../../config/own-server.ts";
import { loadSettings, saveSettings } from "../../config/settings.ts";
import { type Rating, recommend } from "../../machine/choice.ts";
import { type Sizing, sizeModel } from "../../machine/sizing.ts";
import { UnreachableError } from "../artifact.ts";
import { refreshServer } from "../server.ts";
import { rateCatalog, sizingOptions, thisMachine } from "./here.ts";
import { shortName } from "./names.ts";
import { downloadBytes } from "./needs.ts";
import { planWindow, tooBig } from "./placement.ts";
import { checkRunnable, type PullOptions, pullModel } from "./pull.ts";
import { findInstalled, isComplete, requireComplete } from "./store.ts";
import { defaultModel, forgetWindows, settleWindow } from "./window.ts";

export interface UseOptions extends PullOptions {
  context?: number;
  force?: boolean;
}

export interface Chosen extends Sizing {
  /** As the server lists it. */
  name: string;
}

export function isReady(name: string): boolean {
  const model = findInstalled(name);
  return model !== undefined && isComplete(model);
}

/** Sizes a catalog model before a byte is downloaded, and refuses one that cannot be the default. */
export async function sizeEntry(entry: CatalogEntry, { context, force }: UseOptions): Promise<Sizing> {
  if (entry.embedding) throw new UsageError(`${entry.name} only makes embeddings.`, "Choose one from satyrn models.");
  checkRunnable(entry, isReady(entry.name));
  const window = context && Math.min(context, entry.shape.maxContext);
  const size = sizeModel(entry.shape, await thisMachine(), sizingOptions(window));
  if (size.fit === "too-big" && !force) throw tooBig(entry.name, size);
  return size;
}

/** Saves the default. Only a window that the person named is a setting; satyrn's own choice is settled per model. */
export async function saveDefault(name: string, size: Sizing, options: UseOptions): Promise<Chosen> {
  const context = options.context && size.context;
  saveSettings({ model: shortName(name), context });
  forgetWindows(name);
  settleWindow(name, context, { context: size.context });
  await refreshServer(options);
  return { ...size, name };
}

/** Makes a model the default, pulling it first when it is not installed. */
export async function useModel(source: string, options: UseOptions): Promise<Chosen> {
  const entry = findEntry(source);
  if (entry) await sizeEntry(entry, options);
  const model = requireComplete(isReady(source) ? source : (await pullModel(source, options)).name);
  const size = await planWindow(model, options.context, options);
  if (size.fit === "too-big" && !options.force) throw tooBig(model.name, size);
  return saveDefault(model.name, size, options);
}

export function bestOf(ratings: readonly Rating[]) {
  const best = recommend(ratings);
  if (best) return best;
  const noDisk = ratings.some((rating) => rating.fit === "no-disk" && !rating.obstacle);
  throw new SatyrnError(
    `No model in the catalog fits this machine's ${noDisk ? "free disk" : "memory"}.`,
    noDisk
      ? "Free some disk space, or set SATYRN_HOME to a folder on a larger disk."
      : "Use a server elsewhere: satyrn code --base-url URL",
  );
}

function useRecommended(ratings: readonly Rating[], options: UseOptions): Promise<Chosen> {
  const { rating, why } = bestOf(ratings);
  const size = isReady(rating.entry.name) ? "installed" : `${formatBytes(downloadBytes(rating.entry))} to download`;
  options.progress?.note(`Chose ${rating.entry.name} (${size}): ${why}.`);
  return useModel(rating.entry.name, options);
}

/** The best model that can be had: from the Ollama library, or else one that is installed or on Hugging Face. */
async function useBest(options: UseOptions): Promise<Chosen> {
  const { ratings } = await rateCatalog({}, options.context);
  try {
    return await useRecommended(ratings, options);
  } catch (error) {
    const others = ratings.filter(({ entry }) => entry.convert || isReady(entry.name));
    const next = recommend(others)?.rating.entry;
    if (!(error instanceof UnreachableError) || !next || next === recommend(ratings)?.rating.entry) throw error;
    options.progress?.note(
      `${error.message}\nFalling back to ${next.name}, the best that does not need the Ollama library.`,
    );
    return useModel(next.name, options);
  }
}

/** The model step of `setup`. A model that was named, now or before, is never swapped for another. */
export async function provisionModel(
  options: UseOptions & { model?: string },
): Promise<{ name: string; context: number }> {
  const settings = loadSettings();
  if (!isOwnServer(settings)) {
    throw new SatyrnError(
      `The settings point at another server (${settings.base_url ?? settings.provider}), so no model is needed here.`,
      "Add --no-model, or for a model on this machine remove provider and base_url from the settings.",
    );
  }
  const current = defaultModel();
  const wanted = options.model ?? settings.model;
  if (!wanted) return useBest({ ...options, context: options.context ?? settings.context });
  const same =
    current !== undefined && (findInstalled(wanted)?.name ?? findEntry(wanted)?.name ?? wanted) === current.name;
  if (!same) return useModel(wanted, options);
  if (current.context && isReady(wanted) && !options.context) return { name: current.name, context: current.context };
  return useModel(wanted, { ...options, context: options.context ?? settings.context });
}
