// What a checkout lacks and the project needs: installed dependencies, submodules and satyrn's own settings.
import { cpSync, existsSync, mkdirSync, readdirSync, readlinkSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { basename, delimiter, dirname, join, posix } from "node:path";
import { isInside } from "../../base/files.ts";
import { env } from "../../config/env.ts";
import { gitRecords, tryGit } from "./git.ts";

const DEPENDENCIES = new Set(["node_modules", "bower_components", "vendor", "Pods", "deps"]);
const SETTINGS = [".satyrn", ".mcp.json"];
const CACHES = /^\.(cache|tmp|vite.*)$/;

/**
 * Links each package by itself, so that tools can write their caches beside them. A link is copied as it is, which
 * makes a monorepo's own packages lead to the worktree and not to the person's files.
 */
function linkPackages(from: string, to: string): void {
  mkdirSync(to);
  for (const entry of readdirSync(from, { withFileTypes: true })) {
    const [source, target] = [join(from, entry.name), join(to, entry.name)];
    if (CACHES.test(entry.name)) continue;
    if (entry.isSymbolicLink()) symlinkSync(readlinkSync(source), target, "junction");
    else if (!entry.isDirectory()) cpSync(source, target);
    else if (entry.name.startsWith("@") || entry.name === ".bin") linkPackages(source, target);
    else symlinkSync(source, target, "junction");
  }
}

async function dependenciesOf(project: string): Promise<string[]> {
  const untracked = await gitRecords({ cwd: project }, ["ls-files", "-z", "--others", "--directory"]);
  const submodules = await tryGit({ cwd: project }, ["config", "-z", "-f", ".gitmodules", "--get-regexp", "\\.path$"]);
  const named = submodules.stdout.split("\0").flatMap((entry) => entry.split("\n")[1] ?? []);
  const staged = named.length > 0 ? await gitRecords({ cwd: project }, ["ls-files", "-z", "--stage"]) : [];
  const links = staged.flatMap((entry) => /^160000 .*?\t(.*)/s.exec(entry)?.[1] ?? []);
  const installed = untracked
    .map((path) => path.replace(/\/$/, ""))
    .filter((path) => DEPENDENCIES.has(basename(path)) || existsSync(join(project, path, "pyvenv.cfg")));
  return [...installed, ...links.filter((path) => existsSync(join(project, path, ".git")))];
}

function settingsPaths(folder: string): string[] {
  const above = folder === "." ? [] : settingsPaths(posix.dirname(folder));
  return [...above, ...SETTINGS.map((name) => posix.join(folder, name))];
}

/** Furnishes the worktree at `root` from `project`, and gives the paths that are no part of its changes. */
export async function borrow(project: string, folder: string, root: string): Promise<string[]> {
  const dependencies = await dependenciesOf(project);
  const settings = settingsPaths(folder);
  for (const path of [...dependencies, ...settings]) {
    const [source, target] = [join(project, path), join(root, path)];
    if (!existsSync(source) || !existsSync(dirname(target))) continue;
    // A model's commit may have turned a folder into a link that leads out.
    if (!isInside(root, realpathSync(dirname(target)))) continue;
    rmSync(target, { recursive: true, force: true });
    if (settings.includes(path)) cpSync(source, target, { recursive: true, dereference: true });
    else if (basename(path) === "node_modules") linkPackages(source, target);
    else symlinkSync(source, target, "junction");
  }
  return [...dependencies, ...settings];
}

/** An editable install of a Python project leads to the person's files, so the worktree's must come before it. */
export function importPaths(folder: string): Record<string, string> {
  if (!["pyproject.toml", "setup.py"].some((name) => existsSync(join(folder, name)))) return {};
  const isLayout = existsSync(join(folder, "src")) && !existsSync(join(folder, "src", "__init__.py"));
  return { PYTHONPATH: [isLayout ? join(folder, "src") : folder, env.PYTHONPATH].filter(Boolean).join(delimiter) };
}
