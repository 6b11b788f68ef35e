// What drafting from the prompt, and a prompt cache on disk, would save: replays satyrn's requests to llama-server.
// Usage: node scripts/benchmarks/drafting.mjs MODEL.gguf RUN.json...   (runs of satyrn's agent, from a bench on Ollama)
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { printTable, scratch } from "./support/harness.mjs";

const DRAFT = ["--spec-type", "ngram-simple", "--spec-ngram-simple-size-n", "3", "--spec-ngram-simple-size-m", "8"];

const [gguf, ...runs] = process.argv.slice(2);
const slots = scratch();

/** Gives `work` a function that posts to a llama-server of its own. */
async function serving(work) {
  const spare = createServer().listen(0, "127.0.0.1");
  await once(spare, "listening");
  const { port } = spare.address();
  await once(spare.close(), "close");
  const args = ["-m", gguf, "--port", port, "-c", 8192, "-np", 1, "--slot-save-path", slots, ...DRAFT].map(String);
  const server = spawn("llama-server", args, { stdio: "ignore" });
  const ended = once(server, "exit");
  const url = `http://127.0.0.1:${port}`;
  try {
    while (!(await fetch(`${url}/health`).catch(() => undefined))?.ok) {
      if (server.exitCode !== null) throw new Error(`llama-server ${args.join(" ")} did not start.`);
      await sleep(200);
    }
    return await work(async (path, body) => {
      const response = await fetch(url + path, { method: "POST", body: JSON.stringify(body) });
      if (!response.ok) throw new Error(await response.text());
      return response.json();
    });
  } finally {
    server.kill();
    await ended;
  }
}

/** Each is cut off where the recorded reply ended, which had a line for each token. */
const requests = runs
  .flatMap((path) => JSON.parse(readFileSync(path, "utf8")).exchanges)
  .filter(({ path }) => path === "/api/chat")
  .map(({ request: { messages, options }, reply }) => ({
    messages,
    stop: options.stop,
    temperature: 0,
    max_tokens: Math.min(options.num_predict, reply.trim().split("\n").length),
  }));
const CHAT = "/v1/chat/completions";
const first = { ...requests[0], max_tokens: 1 };

const sums = { predicted_n: 0, draft_n: 0, draft_n_accepted: 0 };
const [cold, saved] = await serving(async (post) => {
  const early = [(await post(CHAT, first)).timings, await post("/slots/0?action=save", { filename: "first" })];
  for (const request of requests) {
    const { timings } = await post(CHAT, request);
    for (const key of Object.keys(sums)) sums[key] += timings[key] ?? 0;
  }
  return early;
});
const restored = await serving(async (post) => {
  await post("/slots/0?action=restore", { filename: "first" });
  return (await post(CHAT, first)).timings;
});

printTable(["tasks", "written", "drafted", "taken from drafts"], [[runs.length, ...Object.values(sums)]]);
console.log();
printTable(
  ["first request, read after a restart", "with a cache on disk", "its MB"],
  [[cold.prompt_n, restored.prompt_n, Math.round(saved.n_written / 1e6)]],
);
