// The npm side of the bootstrap. It runs before anything is installed, so it imports only Node's own modules.
import { spawn, spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { constants, setPriority } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("../..", import.meta.url));

const WINDOWS = process.platform === "win32";
const COMPILE_MS = 300_000;

export function readJson(path) {
  try {
    return JSON.parse(readFileSync(path, "utf8"));
  } catch {
    return undefined;
  }
}

/** npm writes its own list of what node_modules holds as the last step of an install. */
function packagesAreCurrent() {
  const installed = readJson(join(root, "node_modules", ".package-lock.json"))?.packages ?? {};
  return Object.entries(readJson(join(root, "package-lock.json")).packages).every(
    ([path, { version, optional }]) =>
      path === "" || (installed[path] ? installed[path].version === version : optional),
  );
}

/** Returns whether it worked. No install script runs: the only one that matters is better-sqlite3's, below. */
export function installPackages() {
  if (packagesAreCurrent()) return true;
  console.error("Installing satyrn's packages");
  const command = "npm ci --include=dev --ignore-scripts --no-audit --no-fund --loglevel=error";
  return spawnSync(command, { cwd: root, shell: true, stdio: ["ignore", 2, 2] }).status === 0;
}

export function sqliteWorks() {
  return spawnSync(process.execPath, ["-e", 'new (require("better-sqlite3"))(":memory:")'], { cwd: root }).status === 0;
}

/** Fetches or compiles better-sqlite3 at low priority, while setup is busy downloading. It may fail. */
export function startSqliteBuild() {
  // Most Nodes carry their headers, which spares node-gyp a download.
  const prefix = dirname(dirname(process.execPath));
  const headers = existsSync(join(prefix, "include", "node", "node.h")) && { npm_config_nodedir: prefix };
  const child = spawn("npm rebuild better-sqlite3", {
    cwd: root,
    env: { ...headers, JOBS: "2", ...process.env },
    shell: true,
    detached: !WINDOWS,
    stdio: "ignore",
  });
  setPriority(child.pid, constants.priority.PRIORITY_LOW);
  const running = () => child.exitCode === null && child.signalCode === null;
  const cancel = () => {
    if (!running()) return;
    if (WINDOWS) spawnSync("taskkill", ["/PID", String(child.pid), "/T", "/F"]);
    else process.kill(-child.pid);
  };
  process.on("exit", cancel);
  const ended = new Promise((resolve) => child.on("exit", resolve));
  return async function finish() {
    if (running()) console.error("Finishing better-sqlite3, which runs and tasks need. Ctrl+C skips it.");
    setTimeout(cancel, COMPILE_MS).unref();
    await ended;
  };
}
