import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { readRecord, writeRecord } from "../base/files.ts";
import { sha256 } from "../base/hash.ts";
import { withLock } from "../base/lock.ts";
import type { Progress } from "../base/progress.ts";
import { runtimePath } from "../config/paths.ts";
import { replaceFolder } from "../runtime/artifact.ts";
import { findLauncher } from "./registry.ts";
import type { Launcher } from "./types.ts";

const RECORD = "installed.json";

/** Installs an agent from its pin unless that is done, and gives its folder. */
export async function installAgent(
  name: string,
  progress: Progress,
  { signal, launcher = findLauncher(name) }: { signal?: AbortSignal; launcher?: Launcher } = {},
): Promise<string> {
  const folder = runtimePath("agents", name, "program");
  const installer = launcher?.installer;
  if (!installer) return folder;
  const pin = sha256(installer.pin());
  const isInstalled = () => readRecord<{ pin: string }>(join(folder, RECORD))?.pin === pin;
  const fill = async (aside: string) => {
    progress.note(`Installing ${name}`);
    mkdirSync(aside, { recursive: true });
    await installer.install(aside, progress, signal);
    writeRecord(join(aside, RECORD), { pin });
  };
  if (!isInstalled()) {
    await withLock(folder, () => (isInstalled() ? undefined : replaceFolder(folder, fill)), { progress, signal });
  }
  return folder;
}
