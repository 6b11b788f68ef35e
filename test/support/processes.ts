import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { identify } from "../../src/base/identity.ts";

export const isAlive = (pid) => identify(pid) !== undefined;

function commandOf(pid) {
  try {
    return readFileSync(`/proc/${pid}/cmdline`, "utf8").replaceAll("\0", " ").trim();
  } catch {
    return "";
  }
}

/** Whether any process has this command line. A small Linux has no `ps`. */
export function isRunning(command) {
  const lines =
    process.platform === "linux"
      ? readdirSync("/proc").map(commandOf)
      : execFileSync("ps", ["-A", "-o", "args="], { encoding: "utf8" }).split("\n");
  return lines.includes(command);
}

/** For `expect.poll`: long enough for a loaded machine. */
export const PATIENCE = { timeout: 60_000, interval: 50 };
