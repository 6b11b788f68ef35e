import { readText } from "../../base/files.ts";
import { type CatalogEntry, rankedEntries } from "../../config/catalog.ts";
import { pins } from "../../config/pins.ts";
import { loadSettings } from "../../config/settings.ts";
import { type Rating, rateModels } from "../../machine/choice.ts";
import { type Description, describeMachine, detectMachine } from "../../machine/detect.ts";
import { reportedGpus } from "../../machine/server-report.ts";
import type { SizingOptions } from "../../machine/sizing.ts";
import { localSpeeds } from "../../machine/speed.ts";
import type { Machine } from "../../machine/types.ts";
import { freeDisk } from "../disk.ts";
import { installedOllama } from "../ollama.ts";
import { runningServer, serverLog } from "../server.ts";
import { conversionBytes, downloadBytes, keepsHostCache, obstacleTo } from "./needs.ts";
import { findInstalled, installedModels, storePath } from "./store.ts";

/** The build that will run the models: the installed one, or the one that `setup` would install. */
export function ollamaVersion(): string {
  return installedOllama()?.version ?? pins().ollama.version;
}

/** This machine as satyrn's Ollama can use it. A running server's own report of the GPUs wins over the probes. */
export async function thisMachine(): Promise<Machine> {
  const [machine, server] = await Promise.all([detectMachine(), runningServer()]);
  const reported = server && reportedGpus(readText(serverLog()) ?? "", machine.ramBytes);
  const cpuOnly = installedOllama()?.source === "conda-forge";
  return { ...machine, gpus: reported ?? (cpuOnly ? [] : machine.gpus), diskBytes: freeDisk(storePath()) };
}

export function sizingOptions(context?: number, version = ollamaVersion()): SizingOptions {
  return { context, cacheType: loadSettings().kv_cache, hostCache: keepsHostCache(version) };
}

export interface Ratings {
  machine: Machine;
  ratings: Rating[];
}

/** The catalog rated for this machine, or for a fresh install on the one described. */
export async function rateCatalog(description: Description = {}, context?: number): Promise<Ratings> {
  const machine = await describeMachine(description, thisMachine);
  const described = Object.values(description).some((value) => value !== undefined);
  const version = described ? pins().ollama.version : ollamaVersion();
  const models = described ? [] : installedModels();
  const has = (entry: CatalogEntry) => findInstalled(entry.name, models) !== undefined;
  const ratings = rateModels(rankedEntries(), machine, {
    ...sizingOptions(context, version),
    speeds: described ? undefined : localSpeeds(),
    diskNeeded: (entry) => (has(entry) ? 0 : downloadBytes(entry) + conversionBytes(entry)),
    obstacle: (entry) => obstacleTo(entry, version, has(entry)),
  });
  return { machine, ratings };
}
