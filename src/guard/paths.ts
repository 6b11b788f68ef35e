import { readlinkSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, resolve, sep } from "node:path";
import { isInside, readText } from "../base/files.ts";
import { repositoryRoot } from "../config/paths.ts";

/** What git and satyrn run programs from. Whoever could write them could leave the sandbox. */
export const PROTECTED = [".git", ".satyrn", ".mcp.json"];

const MOST_LINKS = 40;

/** Where an absolute path leads through all its links, even when the end of it does not exist yet. */
export function realPath(path: string, links = 0): string {
  try {
    return realpathSync.native(path);
  } catch {
    if (dirname(path) === path) return path;
  }
  const named = join(realPath(dirname(path), links), basename(path));
  try {
    return links < MOST_LINKS ? realPath(under(dirname(named), readlinkSync(named)), links + 1) : named;
  } catch {
    return named;
  }
}

/** An absolute path that keeps each `..`, since one that follows a link leads elsewhere than it seems to. */
export function under(folder: string, path: string): string {
  return isAbsolute(path) ? path : `${folder}${sep}${path}`;
}

/** Each folder on the way to an absolute path, the root apart, and then the path. */
export function ancestry(path: string): string[] {
  return path === dirname(path) ? [] : [...ancestry(dirname(path)), path];
}

/** Whether the way to `path` enters `folder`, wherever a link there then leads. */
export function passesThrough(folder: string, path: string): boolean {
  return ancestry(path).some((step) => isInside(folder, realPath(step)));
}

export function expandHome(path: string): string {
  return path.replace(/^~(?=$|[\\/])/, () => homedir());
}

/** Paths as the settings give them: absolute, from the home folder, or from the project. */
export function settingPaths(folder: string, paths: readonly string[] = []): string[] {
  return paths.map((path) => realPath(resolve(folder, expandHome(path))));
}

/** The folders in which git keeps the repository that holds `folder`: two for a worktree. */
export function gitFolders(folder: string): string[] {
  const root = repositoryRoot(folder);
  const pointer = (path: string) => {
    try {
      return readText(path)?.trim();
    } catch {
      return undefined;
    }
  };
  const own = resolve(root, pointer(join(root, ".git"))?.replace(/^gitdir:\s*/, "") ?? ".git");
  return [...new Set([own, resolve(own, pointer(join(own, "commondir")) ?? ".")])].map((path) => realPath(path));
}
