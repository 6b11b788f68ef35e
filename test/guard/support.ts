import { execFileSync } from "node:child_process";
import { afterEach, beforeEach } from "vitest";
import { loadSettings } from "../../src/config/settings.ts";
import { createGuard } from "../../src/guard/guard.ts";
import { openSandbox } from "../../src/guard/sandbox.ts";
import { bashTool } from "../../src/tools/bash.ts";
import { openCommands } from "../../src/workspace/commands.ts";
import { scratch } from "../support/cli.ts";

const probe = openSandbox({ folder: scratch() });
export const hasSandbox = await probe.available();
await probe.close();

const closers = [];
beforeEach(() => {
  process.env.SATYRN_HOME = scratch();
});
afterEach(async () => {
  for (const close of closers.splice(0)) await close();
});

export function git(cwd, ...args) {
  return execFileSync("git", ["-c", "user.name=T", "-c", "user.email=t@example.com", ...args], {
    cwd,
    encoding: "utf8",
  });
}

export function repository(files) {
  const folder = scratch(files);
  git(folder, "init", "-q");
  git(folder, "add", "-A");
  git(folder, "commit", "-qm", "Start");
  return folder;
}

/** A guard that is told whether there is a sandbox, so that its rulings can be tested on any machine. */
export function guardFor(folder, { mode = "auto", sandboxed = true, readable = [], ...permissions } = {}) {
  const settings = loadSettings({ folder, flags: { permissions } });
  const sandbox = { available: async () => sandboxed, whyNot: "none here" };
  const guard = createGuard({ folder, mode, settings, sandbox, readable });
  return Object.assign(guard, {
    command: (command, outside = false) => guard.judge("bash", [{ kind: "command", command, outside }]),
    file: (kind, path) => guard.judge(kind, [{ kind, path: path.startsWith("/") ? path : `${folder}/${path}` }]),
  });
}

/** The bash tool on real commands, with no guard before it. */
export function shellIn(folder, { sandboxed = true, ...options } = {}) {
  const sandbox = openSandbox({ folder, ...options });
  const commands = openCommands({ folder, sandbox, outputFolder: `${process.env.SATYRN_HOME}/output` });
  async function close() {
    await commands.close();
    await sandbox.close();
  }
  closers.push(close);
  async function bash(
    command,
    { readOnly = false, approved = [], budget = 1000, signal = new AbortController().signal, ...args } = {},
  ) {
    const action = await bashTool(commands).prepare({ command, ...args });
    return action.run({ ruling: { sandboxed, readOnly, approved }, signal, budget, onOutput() {} });
  }
  return Object.assign(bash, { close });
}

/** A command line that no other process has, and a way to count those that have it. */
export function sleeper() {
  const command = `sleep 600.${process.pid}${Math.floor(Math.random() * 1e6)}`;
  const count = () =>
    execFileSync("ps", ["-A", "-o", "args="], { encoding: "utf8" })
      .split("\n")
      .filter((line) => line.trim() === command).length;
  return { command, count };
}
