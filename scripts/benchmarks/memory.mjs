// Compares the memory that `satyrn models` predicts with what the runner really holds, at three windows. Linux only.
// Usage: node scripts/benchmarks/memory.mjs [MODEL]   (an installed catalog model; it unloads whatever is loaded)
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

const entry = fileURLToPath(new URL("../../dist/satyrn.js", import.meta.url));
const satyrn = (...args) => execFileSync(process.execPath, [entry, ...args], { encoding: "utf8" });
const json = (...args) => JSON.parse(satyrn(...args, "--json"));

/** The peak resident bytes of the server's children. */
function runnerBytes(pid) {
  const tasks = readdirSync(`/proc/${pid}/task`);
  const children = tasks.flatMap(
    (task) => readFileSync(`/proc/${pid}/task/${task}/children`, "utf8").match(/\d+/g) ?? [],
  );
  const kilobytes = children.map((child) =>
    Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${child}/status`, "utf8"))[1]),
  );
  return 1024 * kilobytes.reduce((total, size) => total + size, 0);
}

satyrn("start");
const { url, pid, model: chosen } = json("status");
const model = (process.argv[2] ?? chosen).replace(/:latest$/, "");
const content = "Say hello.";
console.log("| model | window | predicted | resident | error |\n| --- | --: | --: | --: | --: |");
for (const window of [4096, 8192, 32768]) {
  const row = json("models", "--context", `${window}`).models.find(({ name }) => name === model);
  if (window > row.maxContext || row.fit === "too-big") continue;
  // One thread does not change the memory, and does not stall on a busy machine.
  const options = { num_ctx: window, num_predict: 2, num_thread: 1 };
  const body = { model, messages: [{ role: "user", content }], stream: false, truncate: false, shift: false, options };
  const { error } = await (await fetch(`${url}/api/chat`, { method: "POST", body: JSON.stringify(body) })).json();
  if (error) throw new Error(error);
  const [predicted, resident] = [row.memoryBytes, runnerBytes(pid)];
  const gigabytes = (bytes) => `${(bytes / 1e9).toFixed(2)} GB`;
  const off = Math.round((100 * (predicted - resident)) / resident);
  console.log(`| ${model} | ${window} | ${gigabytes(predicted)} | ${gigabytes(resident)} | ${off}% |`);
}
satyrn("unload");
