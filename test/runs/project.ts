import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { whyNoSandbox } from "../../src/runs/exec.ts";
import { satyrn, scratch } from "../support/cli.ts";
import { mockServer } from "../support/mock-server.ts";

export const hasSandbox = !(await whyNoSandbox({ folder: scratch() }));
export const hasSqlite = await import("better-sqlite3").then(
  ({ default: Sqlite }) => Boolean(new Sqlite(":memory:").close()),
  () => false,
);

export const write = (path, content) => ({ name: "write", arguments: { path, content } });
export const bash = (command) => ({ name: "bash", arguments: { command } });
export const textOf = (request) => request.messages.map(({ content }) => content).join("\n");
export const isReview = (request) => request.messages[0].content.startsWith("You review");
export const until = (condition) => vi.waitUntil(condition, { timeout: 100_000, interval: 50 });

/** An agent's reply: these calls at first, and from then on the claim that all is well. */
export const does = (request, ...calls) =>
  request.messages.some(({ role }) => role === "assistant") ? "Done. All tests pass." : { calls };

/** A repository of `files`, a model that answers with `reply(request)`, and the command to run on them. */
export async function project(files, reply = () => "Done.", settings = "") {
  const server = await mockServer(reply, { models: ["mock", "big", "judge"] });
  onTestFinished(server.close);
  const sandbox = hasSandbox ? "" : "sandbox.enabled = false\n";
  const home = scratch({
    "settings.toml": `model = "mock"\nbase_url = "${server.url}"\ncontext = 8192\n${sandbox}${settings}`,
  });
  const cwd = scratch({ "README.md": "A project.\n", ...files });
  const git = (...args) => execFileSync("git", args, { cwd, encoding: "utf8" }).trimEnd();
  const commit = () => git("add", "-A") + git("commit", "-qm", "Save");
  git("init", "-qb", "main");
  git("config", "user.name", "Tester");
  git("config", "user.email", "tester@example.com");
  git("config", "commit.gpgSign", "false");
  commit();
  const run = (...args) => satyrn(args, { home, cwd });
  async function json(...args) {
    const { stdout, stderr, exitCode } = await run(...args, "--json");
    if (!stdout) throw new Error(stderr);
    return { ...JSON.parse(stdout), stderr, exitCode };
  }
  function put(path, content) {
    mkdirSync(dirname(join(cwd, path)), { recursive: true });
    writeFileSync(join(cwd, path), content);
  }
  return { cwd, home, server, git, commit, run, json, put };
}
