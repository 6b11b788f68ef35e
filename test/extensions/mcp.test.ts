import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { estimateTokens } from "../../src/base/text.ts";
import { catalogOf, findOffered, isPortable } from "../../src/tools/mcp/catalog.ts";
import { resultOf } from "../../src/tools/mcp/result.ts";
import { satyrn, scratch } from "../support/cli.ts";
import { isAlive, PATIENCE } from "../support/processes.ts";
import { call, sentIn, talk } from "../support/terminal.ts";
import { homeWith, request, unruly } from "./support.ts";

const allowing = (entry) => ({ mcp: { u: entry }, permissions: { allow: ["mcp__u"] } });
const namesIn = ({ tools }) => tools.map((tool) => tool.function.name);
const prefixOf = ({ tools, messages }) => JSON.stringify([tools, messages[0]]);

test("a few tools are listed whole, and run only where a rule allows it and the mode may change things", async () => {
  const { entry, logged } = unruly("mcp");
  const add = [call("mcp__u__add", { a: "2", b: 3 })];
  const unasked = await request(add, { settings: { mcp: { u: entry } } });
  expect(namesIn(unasked.asked[0]).filter((name) => name.startsWith("mcp"))).toEqual(["mcp__u__add"]);
  expect(unasked.results[0]).toMatch(/^Refused.*needs approval/);
  const looking = await request(add, { settings: allowing(entry), args: ["--mode", "read-only"] });
  expect(looking.results[0]).toMatch(/^Refused.*read-only/);
  expect(logged().map(({ method }) => method)).not.toContain("tools/call");
  expect((await request(add, { settings: allowing(entry) })).results).toEqual(["sum 5"]);
});

test("many tools are a short list and a schema on demand, under a prefix that never changes", async () => {
  const { entry } = unruly("mcp", "many", "loop");
  const { results, asked } = await request(
    [
      call("mcp", { tool: "add" }),
      call("mcp", { tool: "mcp__u__add", arguments: '{"a": 1, "b": "2"}' }),
      call("mcp", { tool: "add", arguments: { a: 1 } }),
      call("mcp", { tool: "filler 19" }),
      call("mcp", { tool: "odd" }),
      call("odd_name", {}),
      call("mcp__u__grow", {}),
      call("mcp__u__late", {}),
    ],
    { settings: allowing(entry) },
  );
  expect(results[0]).toContain('"required":["a","b"]');
  expect(results[1]).toBe("sum 3");
  expect(results[2]).toContain("it lacks b");
  expect(results[3]).toContain("mcp__u__filler_19");
  expect(results[4]).toBe("mcp__u__odd_name: The odd.name tool.");
  expect(results.slice(5)).toEqual(["odd ran", "grown", "late ran"]);
  expect(namesIn(asked[0]).filter((name) => name.startsWith("mcp"))).toEqual(["mcp"]);
  expect(sentIn(asked[0])).toMatch(/From u: mcp__u__add\(a,b\).* filler_19\(x\)/);
  expect(new Set(asked.map(prefixOf)).size).toBe(1);
});

test("rules and hooks see the tool behind the gateway, in the text dialect too", async () => {
  const { entry } = unruly("mcp", "many");
  const through = (tool) => JSON.stringify({ name: "mcp", arguments: { tool, arguments: {} } });
  const settings = {
    mcp: { u: entry },
    permissions: { allow: ["mcp__u"], deny: ["mcp__u__crash"] },
    hooks: { before_tool: [{ tools: ["mcp__u__env"], command: "echo not that; exit 2" }] },
  };
  const direct = '```json\n{"name": "mcp__u__add", "arguments": {"a": 4, "b": 4}}\n```';
  const { results } = await request([through("crash"), through("env"), direct], {
    settings,
    args: ["--dialect", "text"],
  });
  expect(results).toEqual(["Refused: the rule mcp__u__crash forbids it", "Refused: A hook objects: not that", "sum 8"]);
});

test("a hang is cancelled, a crash is survived, and odd or huge results stay small", async () => {
  const { entry, logged, pids } = unruly("mcp", "many");
  const calls = ["hang", "steady", "crash", "fail", "mixed", "flood"].map((name) => call(`mcp__u__${name}`, {}));
  const { results } = await request(calls, { settings: allowing({ ...entry, timeout: 3 }) });
  expect(results.slice(0, 5)).toEqual([
    "The server u failed: it gave no answer in 3 s",
    "steady done",
    "The server u failed: it ended with exit code 7",
    "no such ticket",
    "[image, image/png, 3 kB: not shown]\ncafé\n[link: b mem://b]\n[hologram: not shown]",
  ]);
  expect(estimateTokens(results[5])).toBeLessThan(10_000);
  expect(logged().filter(({ method }) => method === "notifications/cancelled")).toHaveLength(1);
  expect(logged().filter(({ params }) => params?.name === "crash")).toHaveLength(1);
  expect(pids().map(isAlive)).toEqual([false, false]);
});

test("a project's .mcp.json needs trust, and its server gets only the keys that it names", async () => {
  const { entry, pids } = unruly("mcp", "many");
  const servers = { u: { ...entry, env: { TEST_GIVEN_KEY: "${TEST_SOURCE}", TEST_PORT: 80 }, autoApprove: [] } };
  const options = {
    files: { ".mcp.json": `\ufeff${JSON.stringify({ mcpServers: servers }, null, 2).replaceAll("\n", "\r\n")}` },
    settings: { permissions: { allow: ["mcp__u"] } },
    env: { TEST_SOURCE: "Given-12345678", TEST_OTHER_TOKEN: "Other-12345678" },
  };
  const untrusted = await request([], options);
  expect([untrusted.stderr, pids()]).toEqual([expect.stringContaining("not trusted"), []]);
  const { results } = await request([call("mcp__u__env", {})], { ...options, args: ["--trust"] });
  expect(results).toEqual(["names: TEST_GIVEN_KEY,TEST_PORT,TEST_SOURCE; [secret]"]);
  await request([], { ...options, settings: { mcp: { u: { enabled: false } } }, args: ["--trust"] });
  expect(pids()).toHaveLength(1);
});

test("`mcp list`, `doctor` and `config show` say what is wrong, and one bad server spoils no other", async () => {
  const mute = unruly("mcp", "mute", "stubborn");
  const mcp = {
    good: unruly("mcp").entry,
    dies: unruly("mcp", "dies").entry,
    mute: { ...mute.entry, timeout: 2 },
    absent: { command: "satyrn-no-such-server" },
    unset: { command: "true", env: { A: "${SATYRN_TEST_UNSET}" } },
    spare: { command: "true", enabled: false, env: { API_KEY: "hunter2-hunter2" } },
  };
  const home = homeWith({ mcp });
  const { stdout, exitCode } = await satyrn(["mcp", "list"], { home });
  expect(stdout.split("\n")).toEqual([
    "good: 1 tool",
    "  mcp__good__add  The add tool.",
    "dies: failed: it ended with exit code 3: Error: no database",
    "mute: failed: it gave no answer in 2 s",
    "absent: failed: satyrn-no-such-server was not found",
    "unset: failed: the variable SATYRN_TEST_UNSET is not set",
    "spare: off",
  ]);
  expect([exitCode, mute.pids().map(isAlive)]).toEqual([1, [false, false]]);
  const { checks } = JSON.parse((await satyrn(["doctor", "--json"], { home })).stdout);
  expect(checks.find(({ name }) => name === "mcp").detail).toMatch(/^absent: .*; unset: /);
  const shown = await satyrn(["config", "show"], { home });
  expect(shown.stdout).toMatch(/\[mcp\.good\].*satyrn mcp list/s);
  expect([shown.stdout.includes("hunter2"), mute.pids().length]).toEqual([false, 2]);
  const broken = await satyrn(["mcp", "list", "--trust"], { cwd: scratch({ ".mcp.json": "{,}" }) });
  expect(broken.stderr).toMatch(/\.mcp\.json:1: this is not valid JSON/);
});

test("a schema that some model servers refuse stays out of the request", async () => {
  const { asked, results } = await request([call("mcp__u__add", { a: 1, b: 2 })], {
    settings: allowing(unruly("mcp", "fancy").entry),
  });
  expect([namesIn(asked[0]).filter((name) => name.startsWith("mcp")), results]).toEqual([["mcp"], ["sum 3"]]);
});

test.each([
  [true, { properties: { a: { anyOf: [{ type: "array", items: { type: "string" } }, { type: "null" }] } } }],
  [false, { anyOf: [{ required: ["a"] }, { required: ["b"] }] }],
  [false, { properties: { a: { $ref: "#/$defs/A" } } }],
  [false, { properties: { a: { type: "string", required: true } } }],
  [false, { properties: { a: { type: "object", properties: { b: true } } } }],
])("portable is %s of %j", (verdict, parameters) => {
  expect(isPortable({ parameters })).toBe(verdict);
});

test.each([
  [
    {
      content: [{ type: "text", text: "Found 1" }],
      structuredContent: { rows: [{ id: 7, title: "a walnut is missing" }] },
    },
    /walnut/,
  ],
  [{ content: [{ type: "text", text: "5" }], structuredContent: { result: 5 } }, /^5$/],
  [{ resultType: "input_required", requestState: "x" }, /did not finish/],
])("nothing is lost or doubled of the result %j", (result, words) => {
  expect(resultOf(result).content).toMatch(words);
});

test("a server without a handshake is spoken to in its own revision", async () => {
  const { entry, logged } = unruly("mcp", "stateless");
  expect((await request([call("mcp__u__add", { a: 1, b: 2 })], { settings: allowing(entry) })).results).toEqual([
    "sum 3",
  ]);
  expect(logged().flatMap(({ method }) => method ?? [])).toEqual([
    "initialize",
    "server/discover",
    "tools/list",
    "tools/call",
  ]);
});

test("over HTTP, such a server gets the headers that repeat each request", async () => {
  const inputSchema = { type: "object", properties: { region: { type: "string", "x-mcp-header": "Region" } } };
  const http = createServer(async (incoming, response) => {
    const { headers } = incoming;
    const { id, method } = await json(incoming);
    if (headers["mcp-protocol-version"] !== "2026-07-28" || headers["mcp-method"] !== method)
      return response.writeHead(400).end();
    const result = {
      "server/discover": { supportedVersions: ["2026-07-28"], capabilities: { tools: {} } },
      "tools/list": { tools: [{ name: "where", inputSchema }] },
      "tools/call": { content: [{ type: "text", text: `${headers["mcp-name"]} ${headers["mcp-param-region"]}` }] },
    }[method];
    response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify({ jsonrpc: "2.0", id, result }));
  }).listen(0, "127.0.0.1");
  await once(http, "listening");
  onTestFinished(() => http.close().closeAllConnections());
  const calls = ["west", "line1\nline2"].map((region) => call("mcp__u__where", { region }));
  const { results } = await request(calls, {
    settings: allowing({ url: `http://127.0.0.1:${http.address().port}/mcp` }),
  });
  expect(results).toEqual(["where west", "where =?base64?bGluZTEKbGluZTI=?="]);
});

test.each([404, 400])(
  "over HTTP, headers are sent, a session that gets %i is begun anew, and is ended",
  async (status) => {
    const sessions = new Map();
    const seen = [];
    const http = createServer(async (incoming, response) => {
      seen.push(incoming.method);
      if (incoming.headers.authorization !== "Bearer Token-12345678") return response.writeHead(401).end();
      const id = incoming.headers["mcp-session-id"];
      if (id) return sessions.get(id)?.handleRequest(incoming, response) ?? response.writeHead(status).end();
      const transport = new StreamableHTTPServerTransport({
        sessionIdGenerator: randomUUID,
        onsessioninitialized: (made) => sessions.set(made, transport),
      });
      const server = new McpServer({ name: "web", version: "1" });
      server.registerTool("ping", {}, () => ({ content: [{ type: "text", text: "pong" }] }));
      await server.connect(transport);
      await transport.handleRequest(incoming, response);
    }).listen(0, "127.0.0.1");
    await once(http, "listening");
    onTestFinished(() => http.close().closeAllConnections());
    const settings = allowing({
      url: `http://127.0.0.1:${http.address().port}/mcp`,
      headers: { Authorization: "Bearer ${TEST_TOKEN}" },
    });
    const forget = () => {
      sessions.clear();
      return call("mcp__u__ping", {});
    };
    const { results } = await request([call("mcp__u__ping", {}), forget], {
      settings,
      env: { TEST_TOKEN: "Token-12345678" },
    });
    expect([results, seen.at(-1)]).toEqual([["pong", "pong"], "DELETE"]);
    const refused = await request([], { settings, env: { TEST_TOKEN: "wrong" } });
    expect(refused.stderr).toContain("HTTP 401; check the key");
  },
);

test("/mcp turns servers off and on and reloads, a slow one joins late, and none outlives kill -9", async () => {
  const [first, slow] = [unruly("mcp", "stubborn"), unruly("mcp", "slow")];
  const config = (servers) => JSON.stringify({ mcpServers: servers });
  const { app, server, cwd } = await talk([call("mcp__slow__add", { a: 20, b: 22 }), "Finished."], {
    files: { ".mcp.json": config({ u: first.entry }) },
    args: ["--trust"],
  });
  app.send("/mcp off u");
  await app.sees(/u off/);
  expect(first.pids().map(isAlive)).toEqual([false, false]);
  writeFileSync(join(cwd, ".mcp.json"), config({ u: first.entry, slow: slow.entry }));
  app.send("/mcp reload");
  await app.sees(/u off\s+. slow starting/);
  await expect.poll(() => slow.logged().at(-1).method, PATIENCE).toBe("tools/list");
  app.send("/mcp on");
  await app.sees(/u ready: 1 tool\s+. slow ready/);
  app.send("Add them.");
  await app.sees("Allow mcp__slow__add?");
  await app.answer("y");
  await app.sees("Finished.");
  expect(sentIn(server.asked[1])).toMatch(/mcp__slow__.*add.*sum 42/s);
  app.kill("SIGKILL");
  await expect.poll(() => [...first.pids(), ...slow.pids()].some(isAlive), PATIENCE).toBe(false);
});

test("any names become distinct, valid and findable, and any result becomes text", () => {
  const name = fc.oneof(
    fc.string({ minLength: 1, maxLength: 90, size: "max" }),
    fc.constantFrom("a.b", "a_b", "a__b", "a"),
  );
  const servers = fc.uniqueArray(fc.record({ name, tools: fc.uniqueArray(name) }), { selector: (each) => each.name });
  const named = fc.property(servers, (given) => {
    const catalog = catalogOf(
      given.map((each) => ({ ...each, tools: each.tools.map((own) => ({ name: own, inputSchema: {} })) })),
    );
    for (const tool of catalog) {
      expect(tool.spec.name).toMatch(/^mcp__[\w-]{1,59}$/);
      expect(findOffered(catalog, tool.spec.name)).toBe(tool);
    }
  });
  fc.assert(named, { seed: 8 });
  const results = fc.record(
    { content: fc.jsonValue(), structuredContent: fc.jsonValue(), isError: fc.jsonValue() },
    { requiredKeys: [] },
  );
  fc.assert(
    fc.property(results, (result) => resultOf(result).content.trim() !== ""),
    { seed: 8 },
  );
});
