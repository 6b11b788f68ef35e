import { SatyrnError } from "../../base/errors.ts";
import { findEntry } from "../../config/catalog.ts";
import { loadSettings } from "../../config/settings.ts";
import type { Job } from "../job.ts";
import { ensureServer, unloadModels } from "../server.ts";
import { weightsOf } from "./manifest.ts";
import { findInstalled, requireComplete } from "./store.ts";
import { settledWindow, settleWindow } from "./window.ts";

export interface LocalModel {
  url: string;
  /** As the server lists it. */
  name: string;
  context: number;
}

const DAY_MS = 86_400_000;

/** Whether a loaded model is another chat model. Two names for the same weights share a runner. */
function isRival(loaded: string, name: string): boolean {
  const weights = (of: string) => {
    const manifest = findInstalled(of)?.manifest;
    return manifest && weightsOf(manifest)?.sha256;
  };
  return loaded !== name && !findEntry(loaded)?.embedding && weights(loaded) !== weights(name);
}

/**
 * A model on satyrn's own server, which is started if need be, and the one window that every agent is to use.
 * The first time for a model and window it is loaded and checked; after that this takes a few milliseconds.
 */
export async function localModel(wanted: { model?: string; context?: number }, job: Job = {}): Promise<LocalModel> {
  const settings = loadSettings();
  const asked = wanted.model ?? settings.model;
  if (!asked) throw new SatyrnError("No model has been chosen.", "Run: satyrn setup");
  const model = requireComplete(asked);
  const { name } = model;
  const { url, version } = await ensureServer(job);
  const entry = findEntry(name);
  if (entry?.embedding) return { url, name, context: entry.shape.maxContext };
  // The window was sized for one chat model in memory.
  await unloadModels(url, (loaded) => isRival(loaded.name, name));

  const confirmedWith = `${model.manifest.sha256} ${version} ${settings.kv_cache}`;
  const settled = settledWindow(name, wanted.context);
  if (settled?.confirmedWith === confirmedWith) return { url, name, context: settled.context };

  const { confirmLoaded, planWindow, tooBig } = await import("./placement.ts");
  const plan = await planWindow(model, wanted.context, job);
  // `use --force` settles the window of a model that does not fit.
  if (plan.fit === "too-big" && !settled) throw tooBig(name, plan);
  const loaded = await confirmLoaded(name, plan, { ...job, keepWindow: wanted.context !== undefined });
  const until = loaded.context < plan.context ? Date.now() + DAY_MS : undefined;
  settleWindow(name, wanted.context, { context: loaded.context, confirmedWith, until });
  return { ...loaded, name };
}
