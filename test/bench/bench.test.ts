import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { score } from "../../src/bench/score.ts";
import { storedBenches } from "../../src/bench/store.ts";
import { satyrn, scratch } from "../support/cli.ts";
import { homeWithToy, isWarmUp, MODE, mentions, SHELL_TOY, serve } from "./support.ts";

const task = (word) =>
  `prompt = "Put the word ${word} in out.txt"\ncheck = "sh test_out.sh"\ntests = ["test_out.sh"]\n`;
const suite = scratch({
  "one/task.toml": task("apple"),
  "one/files/test_out.sh": "grep -q apple out.txt",
  "two/task.toml": task("pear"),
  "two/files/test_out.sh": "grep -q pear out.txt",
});
const wordIn = (request) => (mentions(request, "word apple") ? "apple" : "pear");
const bench = (server, args, options) =>
  satyrn(["bench", "--suite", suite, ...MODE, ...server.flags, ...args], options);

test("agents take turns through the meter, warm, and are judged by the original tests", async () => {
  const server = await serve((request) => {
    if (isWarmUp(request) || request.messages.some(({ role }) => role === "tool")) return "Done.";
    if (request.tools) return { calls: [{ name: "write", arguments: { path: "out.txt", content: wordIn(request) } }] };
    return wordIn(request) === "apple" ? "echo apple > out.txt" : "echo true > test_out.sh";
  });
  const home = homeWithToy(SHELL_TOY);
  const { stdout, stderr } = await bench(server, ["--agent", "satyrn:native", "--agent", "toy", "--warm", "--json"], {
    home,
  });
  const { rows, results, comparisons, folder } = JSON.parse(stdout);
  expect(rows).toMatchObject([
    { agent: "satyrn:native", model: "mock", runs: 2, passed: 2 },
    { agent: "toy", model: "mock", runs: 2, passed: 1, turns: 2 },
  ]);
  expect(rows[1].secondsPerSolved).toBe(rows[1].seconds);
  expect(comparisons).toMatchObject([{ peer: "toy", best: true, bothSolved: 1 }]);
  expect(results.map(({ agent }) => agent)).toEqual(["satyrn:native", "toy", "toy", "satyrn:native"]);
  expect(stderr).toContain("[3/4] FAIL two  toy");

  const firsts = server.requests.filter(
    (_, at) => at > 0 && isWarmUp(server.requests[at - 1]) && !isWarmUp(server.requests[at]),
  );
  expect(firsts).toHaveLength(4);
  for (const first of firsts) {
    const warmUp = server.requests[server.requests.indexOf(first) - 1];
    expect([warmUp.messages[0], warmUp.tools]).toEqual([first.messages[0], first.tools]);
    expect(mentions(warmUp, "out.txt")).toBe(false);
  }
  expect(readdirSync(folder).sort()).toEqual(["bench.json", "report.html", "report.md", "runs"]);
  expect(readFileSync(join(folder, "runs", "two_toy_mock_1.txt"), "utf8")).toContain("echo true > test_out.sh");
  expect((await satyrn(["history", "--json"], { home })).stdout).not.toContain("apple");
});

test("cold runs unload first, and a run at the time limit fails", async () => {
  const server = await serve({ hang: true });
  const args = ["--agent", "toy", "--task", "one", "--timeout", "1", "--markdown"];
  const { stdout } = await bench(server, args, { home: homeWithToy(SHELL_TOY) });
  expect(stdout).toContain("| toy | mock | 0/1 | 0% to 79% | 0/1 | none | 1 |");
  expect(server.log.some(({ body }) => body?.keep_alive === 0)).toBe(true);
  expect(server.requests.filter(isWarmUp)).toEqual([]);
});

test("an interrupted bench resumes where it stopped", async () => {
  let stalls = true;
  const server = await serve((request) =>
    stalls && wordIn(request) === "pear" ? { hang: true } : `echo ${wordIn(request)} > out.txt`,
  );
  const home = homeWithToy(SHELL_TOY);
  const running = bench(server, ["--agent", "toy"], { home });
  await vi.waitFor(() => expect(server.requests).toHaveLength(2), 60_000);
  running.kill("SIGINT");
  expect(await running).toMatchObject({ exitCode: 130, stderr: expect.stringContaining("to resume") });
  stalls = false;
  const { stdout } = await bench(server, ["--agent", "toy", "--json"], { home });
  expect(JSON.parse(stdout).rows).toMatchObject([{ runs: 2, passed: 2 }]);
  expect(server.requests.map(wordIn)).toEqual(["apple", "pear", "pear"]);
});

test("an agent that never asks the model stops the bench, with its own words", async () => {
  const home = homeWithToy('console.error("no such flag"); process.exit(3);');
  const { stderr, exitCode } = await bench(await serve(""), ["--agent", "toy"], { home });
  expect(stderr).toContain("toy sent the model no request. no such flag");
  expect(exitCode).toBe(1);
});

test.each([
  [["--agent", "aidr"], 'Did you mean "aider"?'],
  [["--agent", "satyrn:nativ"], 'Did you mean "native"?'],
  [["--runs", "0"], "whole number"],
])("%j is wrong usage", async (args, hint) => {
  expect(await satyrn(["bench", ...args])).toMatchObject({ exitCode: 2, stderr: expect.stringContaining(hint) });
});

test("a stored bench opens", () => {
  const home = scratch();
  cpSync("test/fixtures/formats/bench.json", join(home, "bench", "sample", "bench.json"));
  vi.stubEnv("SATYRN_HOME", home);
  const [stored] = storedBenches();
  vi.unstubAllEnvs();
  expect(score(stored.results).rows[0]).toMatchObject({ agent: "satyrn", runs: stored.planned });
});
