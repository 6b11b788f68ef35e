import type { Extension } from "../agent/tool.ts";
import type { Person } from "../agent/types.ts";
import type { Progress } from "../base/progress.ts";
import type { Settings } from "../config/settings.ts";
import type { Guard } from "../guard/types.ts";
import type { Model } from "../model/types.ts";
import type { ProjectFiles } from "../workspace/files.ts";

export interface Surroundings {
  folder: string;
  settings: Settings;
  trusted: boolean;
  model: Model;
  guard: Guard;
  files: ProjectFiles;
  person?: Person;
  progress: Progress;
  signal?: AbortSignal;
}

/** Imports its extension only where that is configured, so that the rest cost no start-up time. */
type Loader = (surroundings: Surroundings) => Promise<Extension | undefined | false>;

const LOADERS: Loader[] = [
  // One line for each extension.
];

export async function openExtensions(surroundings: Surroundings): Promise<Extension[]> {
  const opened = await Promise.allSettled(LOADERS.map((load) => load(surroundings)));
  const extensions = opened.flatMap((each) => (each.status === "fulfilled" && each.value) || []);
  const failed = opened.find((each) => each.status === "rejected");
  if (!failed) return extensions;
  await Promise.allSettled(extensions.map((extension) => extension.close?.()));
  throw failed.reason;
}
