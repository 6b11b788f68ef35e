// From Enter to the first word of the answer, after 30 s of typing with the model not loaded, in satyrn and in pi.
// Usage: node scripts/benchmarks/first-answer.mjs          on a modelled laptop: 5 s to load, 20 tokens read a second
//        node scripts/benchmarks/first-answer.mjs --real   on satyrn's server and default model
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import pty from "@lydell/node-pty";
import { ENTRY, importSource, printTable, satyrn, scratch } from "./support/harness.mjs";
import { isWarmUp, openLaptop, TOKENS_A_SECOND } from "./support/laptop.mjs";

const TYPING_MS = 30_000;
const LOAD_MS = 5000;
const QUESTION = "In one sentence, what is the difference between a list and a tuple in Python?";
const real = process.argv.includes("--real");
const source = await importSource("src/bench/unload.ts", "src/runtime/server.ts", "test/support/mock-server.ts");

/** A server that loads once and does one thing at a time. */
async function modelledServer() {
  const cost = openLaptop();
  let queue;
  const work = (ms) => (queue = (queue ?? sleep(LOAD_MS)).then(() => sleep(ms)));
  const answer = async (body) => {
    const reply = { content: isWarmUp(body) ? "" : "A tuple cannot change." };
    const usage = cost(body, reply);
    await work(((usage.read - usage.cached) / TOKENS_A_SECOND.read + 1 / TOKENS_A_SECOND.write) * 1000);
    return { ...reply, usage };
  };
  return { ...(await source.mockServer(answer)), model: "mock", context: 16_384 };
}

async function realServer() {
  await source.ensureServer();
  const { url, model, context } = JSON.parse(await satyrn(["status", "--json"]));
  await source.unloadModel({ provider: "ollama", url, name: model });
  return { url, model, context, close() {} };
}

/** Passes everything on, and calls `onAnswer` at the first byte of the reply to the question. */
async function relay(url, onAnswer) {
  const server = createServer(async (incoming, outgoing) => {
    const body = await buffer(incoming);
    const asks = body.includes(QUESTION) && !isWarmUp(JSON.parse(body));
    const onward = request(url + incoming.url, { method: incoming.method, headers: incoming.headers }, (reply) => {
      if (asks) reply.once("data", () => onAnswer(reply.statusCode));
      reply.pipe(outgoing.writeHead(reply.statusCode, reply.headers));
    });
    onward.on("error", () => outgoing.destroy()).end(body);
    outgoing.on("close", () => onward.destroy());
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return `http://127.0.0.1:${server.address().port}`;
}

async function measure(agent) {
  const server = await (real ? realServer() : modelledServer());
  let onAnswer;
  const answered = new Promise((resolve) => (onAnswer = resolve));
  const url = await relay(server.url, onAnswer);
  const cwd = scratch();
  writeFileSync(join(cwd, "add.py"), "def add(a, b):\n    return a + b\n");
  const flags = ["--agent", agent, "--base-url", url, "--model", server.model, "--context", `${server.context}`];
  const terminal = pty.spawn(process.execPath, [ENTRY, "code", ...flags], { cwd, cols: 120, rows: 40 });
  let screen = "";
  terminal.onData((text) => (screen += text));
  const exited = new Promise((resolve) => terminal.onExit(resolve));
  // Typing begins once the editor has asked the terminal for bracketed paste.
  await Promise.race([
    exited,
    new Promise((ready) => terminal.onData(() => screen.includes("\x1b[?2004h") && ready())),
  ]);
  for (const key of QUESTION) {
    terminal.write(key);
    await sleep(TYPING_MS / QUESTION.length);
  }
  terminal.write("\r");
  const entered = performance.now();
  if ((await Promise.race([answered, exited])) !== 200)
    throw new Error(`${agent} got no answer:\n${screen.slice(-2000)}`);
  const seconds = (performance.now() - entered) / 1000;
  terminal.kill();
  await exited;
  await server.close();
  return seconds;
}

const [own, peer] = real
  ? [await measure("satyrn"), await measure("pi")]
  : await Promise.all(["satyrn", "pi"].map(measure));
printTable(
  ["agent", `Enter to first word, ${real ? "measured" : "modelled"}`, "ratio to pi"],
  Object.entries({ satyrn: own, pi: peer }).map(([name, seconds]) => [
    name,
    `${seconds.toFixed(1)} s`,
    (seconds / peer).toFixed(2),
  ]),
);
