import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { stringify } from "smol-toml";
import { expect } from "vitest";
import { jsonLines, satyrn, scratch } from "../support/cli.ts";
import { scriptedServer } from "../support/terminal.ts";

/** The settings of one of the servers beside this file, and what it has logged. */
export function unruly(kind, ...ways) {
  const log = join(scratch(), "log");
  const script = fileURLToPath(new URL(`unruly-${kind}.mjs`, import.meta.url));
  const logged = () => (existsSync(log) ? jsonLines(readFileSync(log, "utf8")) : []);
  return {
    entry: { command: process.execPath, args: [script, log, ...ways] },
    logged,
    pids: () => logged().flatMap(({ pid }) => pid ?? []),
  };
}

export const homeWith = (settings, files = {}) => scratch({ "settings.toml": stringify(settings), ...files });

/** One unattended request against a scripted model. `results` holds what each tool call gave. */
export async function request(replies, options = {}) {
  const { settings = {}, files = {}, args = [], prompt = "Go.", env } = options;
  const { home = homeWith(settings), cwd = scratch(files) } = options;
  const server = await scriptedServer([...replies, "Done."]);
  const flags = ["--json", "--base-url", server.url, "-m", "mock", ...args];
  const { stdout, stderr, exitCode } = await satyrn(["code", "-p", prompt, ...flags], { home, cwd, env });
  expect(exitCode, stderr).toBe(options.exitCode ?? 0);
  const events = jsonLines(stdout);
  const results = events.filter(({ type }) => type === "tool_result").map(({ content }) => content);
  return { results, events, stderr, cwd, asked: server.asked, read: (path) => readFileSync(join(cwd, path), "utf8") };
}
