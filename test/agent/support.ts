import { readFileSync } from "node:fs";
import { join } from "node:path";
import { jsonLines, satyrn, scratch } from "../support/cli.ts";
import { mockServer } from "../support/mock-server.ts";

export const call = (name, args) => ({ calls: [{ name, arguments: args }] });

/** Runs `code -p --json` against a scripted model, in a project that holds `files`. */
export async function ask(
  prompt,
  replies,
  { files = {}, args = [], cwd = scratch(files), server = {}, ...options } = {},
) {
  const mock = await mockServer(replies, server);
  try {
    const run = await satyrn(["code", "--json", "--base-url", mock.url, "-m", "mock", ...args, "-p", prompt], {
      cwd,
      ...options,
    });
    const events = jsonLines(run.stdout);
    return {
      ...run,
      cwd,
      events,
      requests: mock.requests,
      result: events.at(-1),
      calls: events.filter(({ type }) => type === "tool_call"),
      file: (path) => readFileSync(join(cwd, path), "utf8"),
      /** The last message of the nth request. */
      told: (index) => mock.requests.at(index).messages.at(-1).content,
    };
  } finally {
    await mock.close();
  }
}

/** Whether each request starts with all the messages of the one before. */
export function onlyAppends(requests) {
  return requests.slice(1).every((request, at) => {
    const before = requests[at];
    const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);
    return (
      same(request.messages.slice(0, before.messages.length), before.messages) && same(request.tools, before.tools)
    );
  });
}
