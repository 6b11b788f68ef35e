import { existsSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { env } from "./env.ts";

/** The nearest folder at or above `start` that holds `name`. */
export function findUp(start: string, name: string): string | undefined {
  for (let folder = start; ; folder = dirname(folder)) {
    if (existsSync(join(folder, name))) return folder;
    if (folder === dirname(folder)) return undefined;
  }
}

const here = dirname(fileURLToPath(import.meta.url));

/** The checkout or the installed package. */
export const packageRoot = findUp(here, "pins.toml") ?? here;

/** The built command, for starting satyrn as a child. */
export const entryPoint = join(packageRoot, "dist", "satyrn.js");

/** A file that ships in config/. */
export function configPath(...parts: string[]): string {
  return join(packageRoot, "config", ...parts);
}

function dataFolder(): string {
  if (process.platform === "win32") return env.LOCALAPPDATA ?? join(homedir(), "AppData", "Local");
  if (process.platform === "darwin") return join(homedir(), "Library", "Application Support");
  return env.XDG_DATA_HOME || join(homedir(), ".local", "share");
}

/** A path in .runtime. An installed package keeps it in the user's data folder, which an upgrade does not replace. */
export function runtimePath(...parts: string[]): string {
  if (env.SATYRN_HOME) return resolve(env.SATYRN_HOME, ...parts);
  const installed = packageRoot.split(sep).includes("node_modules");
  return join(installed ? join(dataFolder(), "satyrn") : packageRoot, ".runtime", ...parts);
}

/** The root of the repository that holds `folder`, or the folder itself outside one. */
export function repositoryRoot(folder: string): string {
  // The sandbox holds the place of a missing .git with an empty folder.
  const isRepository = (place: string) =>
    existsSync(join(place, ".git", "HEAD")) || statSync(join(place, ".git")).isFile();
  let root = findUp(folder, ".git");
  while (root && !isRepository(root)) root = root === dirname(root) ? undefined : findUp(dirname(root), ".git");
  return root ?? folder;
}
