import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { satyrn, scratch } from "../support/cli.ts";
import { isRunning } from "../support/processes.ts";
import { homeWithToy, isWarmUp, MODE, mentions, SHELL_TOY, serve } from "./support.ts";

/** A model that writes the program asked for, in whichever language, around an expression of `n`. */
const writing = (expression) => (request) => {
  if (isWarmUp(request) || request.messages.some(({ role }) => role === "tool")) return "Done.";
  const [path, content] = mentions(request, "sqrt.py")
    ? ["sqrt.py", `import sys\nn = float(sys.argv[1])\nprint(${expression})\n`]
    : ["sqrt.js", `const n = Number(process.argv[2]);\nconsole.log(${expression});\n`];
  return { calls: [{ name: "write", arguments: { path, content } }] };
};

const unloaded = (server) => server.log.some(({ body }) => body?.keep_alive === 0);

test("a right program passes, with times, and its files are kept", async () => {
  const server = await serve(writing("n ** 0.5"));
  const { stdout, exitCode } = await satyrn(["check", ...server.flags]);
  expect(stdout).toMatch(/^PASS satyrn on mock.*\nload .* read .* write /);
  expect(exitCode).toBe(0);
  const kept = /transcript: (.*)/.exec(stdout)[1];
  expect(readdirSync(join(kept, "files")).join()).toMatch(/^sqrt\.(py|js)$/);
  expect(JSON.parse(readFileSync(join(kept, "transcript.json"), "utf8")).events).toContainEqual(
    expect.objectContaining({ type: "tool_call", name: "write" }),
  );
});

test.each([
  ["is right for one input only", writing("n / 4"), "The root of 2"],
  ["is only claimed", "I wrote it, and it works.", "was not written"],
])("a program that %s fails", async (_, reply, reason) => {
  const server = await serve(reply);
  const { stdout, exitCode } = await satyrn(["check", "--json", ...server.flags]);
  expect(JSON.parse(stdout)).toMatchObject({ passed: false, output: expect.stringContaining(reason) });
  expect(exitCode).toBe(1);
});

test("at the time limit it unloads the model and exits with 124", async () => {
  const server = await serve({ hang: true });
  const { stdout, exitCode } = await satyrn(["check", "--timeout", "1", ...server.flags]);
  expect(stdout).toContain("time limit");
  expect(exitCode).toBe(124);
  expect(unloaded(server)).toBe(true);
});

test("Ctrl+C ends a program that left its process group, and keeps the files", async () => {
  const nap = `sleep 987${process.pid}`;
  const detach = `require('child_process').spawn('sleep', ['987' + ${process.pid}], {detached: true, stdio: 'ignore'})`;
  const server = await serve(`echo x > begun; "${process.execPath}" -e "${detach}"`);
  const home = homeWithToy(SHELL_TOY);
  const running = satyrn(["check", "--agent", "toy", ...MODE, ...server.flags], { home });
  await vi.waitFor(() => expect(isRunning(nap)).toBe(true), { timeout: 60_000, interval: 200 });
  running.kill("SIGINT");
  expect((await running).exitCode).toBe(130);
  expect(isRunning(nap)).toBe(false);
  expect(unloaded(server)).toBe(true);
  expect(existsSync(join(home, "checks", readdirSync(join(home, "checks"))[0], "files", "begun"))).toBe(true);
});

test("before setup, it says what to run", async () => {
  const { stderr, exitCode } = await satyrn(["check"], { home: scratch() });
  expect(stderr).toContain("satyrn setup");
  expect(exitCode).toBe(1);
});
