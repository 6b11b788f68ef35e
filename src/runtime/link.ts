import { existsSync, lstatSync, realpathSync, rmSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { SatyrnError } from "../base/errors.ts";
import { shellQuote } from "../base/family.ts";
import { readRecord, readText, writeAtomic, writeRecord } from "../base/files.ts";
import { env } from "../config/env.ts";
import { entryPoint, runtimePath } from "../config/paths.ts";

const WINDOWS = process.platform === "win32";
const NAME = WINDOWS ? "satyrn.cmd" : "satyrn";
const MARK = "Written by satyrn install; satyrn uninstall removes it.";

const recordPath = () => runtimePath("link.json");
const recordedLinks = () => readRecord<{ paths: string[] }>(recordPath())?.paths ?? [];

export function isOnPath(folder: string): boolean {
  return (env.PATH ?? "").split(delimiter).some((entry) => entry && resolve(entry) === folder);
}

function defaultFolder(): string {
  if (WINDOWS) return join(env.LOCALAPPDATA ?? join(homedir(), "AppData", "Local"), "Microsoft", "WindowsApps");
  const usual = join(homedir(), ".local", "bin");
  return [usual, join(homedir(), "bin")].find(isOnPath) ?? usual;
}

export function quote(path: string): string {
  return WINDOWS ? `"${path.replaceAll("%", "%%")}"` : shellQuote(path);
}

/** A script rather than a symbolic link, because the Node that runs satyrn may not be the one on PATH. */
function launcher(): string {
  const [node, entry] = [quote(process.execPath), quote(entryPoint)];
  if (WINDOWS) {
    // cmd reads a script in the console's code page, which would garble a path with accents.
    return ["@echo off", `rem ${MARK}`, "chcp 65001 >nul", `${node} ${entry} %*`, ""].join("\r\n");
  }
  return `#!/bin/sh\n# ${MARK}\nnode=${node}\n[ -x "$node" ] || node=node\nexec "$node" ${entry} "$@"\n`;
}

function launcherAt(path: string): string | undefined {
  const stat = lstatSync(path, { throwIfNoEntry: false });
  const text = stat?.isFile() && stat.size < 10_000 ? readText(path) : undefined;
  return text?.includes(MARK) ? text : undefined;
}

/** Puts the command in `folder`, and returns its path. Only a launcher that satyrn wrote is ever replaced. */
export function linkCommand(folder = defaultFolder()): string {
  const path = resolve(folder, NAME);
  if (existsSync(path) && statSync(path).isFile() && realpathSync(path) === realpathSync(entryPoint)) return path;
  if (lstatSync(path, { throwIfNoEntry: false }) && !launcherAt(path)) {
    throw new SatyrnError(`${path} exists, and satyrn did not write it.`, "Move it away, or give --bin-dir.");
  }
  writeRecord(recordPath(), { paths: [...new Set([...recordedLinks(), path])] });
  writeAtomic(path, launcher(), { mode: 0o755 });
  return path;
}

/** Removes the launchers that start this copy of satyrn, and returns their paths. */
export function unlinkCommand(): string[] {
  const candidates = new Set([...recordedLinks(), join(defaultFolder(), NAME)]);
  const ours = [...candidates].filter((path) => launcherAt(path)?.includes(quote(entryPoint)));
  for (const path of [...ours, recordPath()]) rmSync(path, { force: true });
  return ours;
}
