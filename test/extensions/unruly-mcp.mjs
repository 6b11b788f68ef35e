// An MCP server that misbehaves. Its words: a log file, then any of mute, dies, many, loop, slow, stubborn, stateless, fancy.
import { spawn } from "node:child_process";
import { appendFileSync } from "node:fs";
import { createInterface } from "node:readline";

const [log, ...ways] = process.argv.slice(2);
const record = (entry) => appendFileSync(log, `${JSON.stringify(entry)}\n`);
const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\r\n`);
const text = (said) => ({ content: [{ type: "text", text: said }] });
const tool = (name, properties = {}) => ({
  name,
  description: `The ${name} tool.`,
  inputSchema: { type: "object", properties, required: Object.keys(properties) },
});

record({ pid: process.pid });
if (ways.includes("dies")) {
  console.error("Error: no database\n    at main (server.js:1:1)");
  process.exit(3);
}
if (ways.includes("stubborn")) {
  process.on("SIGTERM", () => {});
  setInterval(() => {}, 1000);
  record({ pid: spawn("sleep", ["600"], { detached: true, stdio: "ignore" }).pid });
}
console.log('Starting up...\n{"level":"info"}\n{"jsonrpc": broken');

const tools = [tool("add", { a: { type: "number" }, b: { type: "number" } })];
if (ways.includes("many")) {
  tools.push(
    ...["env", "hang", "crash", "mixed", "fail", "flood", "grow", "steady", "odd.name"].map((name) => tool(name)),
  );
  tools.push(
    { nameless: true },
    ...Array.from({ length: 20 }, (_, at) => tool(`filler_${at}`, { x: { type: "string" } })),
  );
}

if (ways.includes("fancy")) tools.push(tool("tag", { labels: { type: "array" } }));

const CALLS = {
  add: ({ a, b }) => text(`sum ${a + b}`),
  "odd.name": () => text("odd ran"),
  late: () => text("late ran"),
  env: () =>
    text(
      `names: ${Object.keys(process.env)
        .filter((name) => name.startsWith("TEST_"))
        .sort()}; ${process.env.TEST_GIVEN_KEY}`,
    ),
  hang: () => new Promise(() => {}),
  crash: () => process.exit(7),
  fail: () => ({ ...text("no such ticket"), isError: true }),
  flood: () => text("a line of output\n".repeat(200_000)),
  mixed: () => ({
    content: [
      { type: "image", mimeType: "image/png", data: "QUJD".repeat(1000) },
      { type: "resource", resource: { uri: "mem://a", text: "café" } },
      { type: "resource_link", uri: "mem://b", name: "b" },
      { type: "hologram" },
    ],
  }),
  grow() {
    tools.push(tool("late"));
    send({ method: "notifications/tools/list_changed" });
    return text("grown");
  },
  async steady(_, { progressToken }) {
    for (let progress = 1; progress <= 20; progress++) {
      await new Promise((done) => setTimeout(done, 200));
      send({ method: "notifications/progress", params: { progressToken, progress } });
    }
    return text("steady done");
  },
};

createInterface({ input: process.stdin }).on("line", async (line) => {
  const { id, method, params } = JSON.parse(line);
  record({ method, params });
  if (ways.includes("mute")) return;
  if (ways.includes("stateless") && params?._meta?.["io.modelcontextprotocol/protocolVersion"] !== "2026-07-28")
    send({ id, error: { code: -32022, message: "Unsupported protocol version", data: { supported: ["2026-07-28"] } } });
  else if (method === "server/discover")
    send({ id, result: { resultType: "complete", supportedVersions: ["2026-07-28"], capabilities: { tools: {} } } });
  else if (method === "initialize") {
    const capabilities = { tools: { listChanged: true } };
    const result = { protocolVersion: "2025-06-18", capabilities, serverInfo: { name: "unruly", version: "1" } };
    setTimeout(() => send({ id, result }), ways.includes("slow") ? 6000 : 0);
  } else if (method === "tools/list") {
    const from = Number(params?.cursor ?? 0);
    const last = ways.includes("loop") ? "0" : undefined;
    send({
      id,
      result: { tools: tools.slice(from, from + 7), nextCursor: from + 7 < tools.length ? `${from + 7}` : last },
    });
  } else if (method === "tools/call") send({ id, result: await CALLS[params.name](params.arguments, params._meta) });
});
