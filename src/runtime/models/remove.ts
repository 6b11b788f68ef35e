import { rmSync } from "node:fs";
import { SatyrnError } from "../../base/errors.ts";
import { nameKey } from "../../config/catalog.ts";
import { loadSettings, saveSettings } from "../../config/settings.ts";
import type { Job } from "../job.ts";
import { loadedModels, runningServer, unloadModels } from "../server.ts";
import { parseManifest, totalBytes } from "./manifest.ts";
import * as store from "./store.ts";
import { forgetWindows } from "./window.ts";

export interface Removal {
  name: string;
  /** Less than the model's size when another model shares its files. */
  freedBytes: number;
  wasDefault: boolean;
}

/** The disk stays taken for as long as a runner holds the file. */
async function unload(name: string): Promise<void> {
  const server = await runningServer();
  const loaded = server ? await loadedModels(server.url) : [];
  if (server && loaded.some((model) => nameKey(model.name) === nameKey(name))) await unloadModels(server.url);
}

export function removeModel({ name }: store.InstalledModel, job: Job): Promise<Removal> {
  return store.withStore(job, async () => {
    await unload(name);
    const { model } = loadSettings();
    const wasDefault = model !== undefined && store.findInstalled(model)?.name === name;
    const builds = store.storedBuilds().filter((build) => nameKey(build.name) === nameKey(name));
    const pulled = parseManifest(store.readReceipt(name)?.manifest ?? "");
    const manifests = [...builds.map((build) => build.manifest), ...(pulled ? [pulled] : [])];
    store.removeTag(name);
    rmSync(store.receiptPath(name), { force: true });
    forgetWindows(name);
    if (wasDefault) saveSettings({ model: undefined, context: undefined });
    const freedBytes = store.dropUnused(manifests.flatMap((manifest) => [manifest, ...manifest.blobs]));
    return { name, freedBytes, wasDefault };
  });
}

/** Deletes what interrupted downloads left, and returns the bytes freed. */
export function removeLeftovers(job: Job): Promise<number> {
  return store.withStore(job, () => {
    const unread = store.installedModels().find(({ name, manifest }) => !manifest && !store.readReceipt(name));
    if (unread) {
      throw new SatyrnError(
        `The manifest of ${unread.name} is damaged, so its files cannot be told from unfinished ones.`,
        `Pull it again, or run: satyrn rm ${unread.name} --unfinished`,
      );
    }
    const files = store.leftovers();
    for (const file of files) rmSync(file.path, { force: true });
    return totalBytes(files);
  });
}
