import fc from "fast-check";
import { afterEach, expect, test, vi } from "vitest";
import { send } from "../../src/base/http.ts";
import { count } from "../../src/bench/meter/count.ts";
import { openProxy } from "../../src/bench/meter/proxy.ts";
import { readReply } from "../../src/bench/meter/reply.ts";
import { asWarmUp, conditionsOf, isWarmUp, upTo } from "../../src/bench/meter/request.ts";
import { mockServer } from "../support/mock-server.ts";

const open = [];
afterEach(() => Promise.all(open.splice(0).map((one) => one.close())));

async function metered(replies, upstream = {}, options = {}) {
  const server = await mockServer(replies, options);
  const proxy = await openProxy({ url: server.url, sampling: {}, ...upstream });
  open.push(proxy, server);
  const post = (path, json, more) => send(proxy.url + path, { json, ...more });
  return { server, proxy, post };
}

const body = async (answer) => Buffer.concat(await (await answer).body.toArray()).toString();
const user = (content) => ({ role: "user", content });
const exchange = (messages, reply) => ({
  request: { messages },
  reply: JSON.stringify(reply),
  status: 200,
  totalMs: 1,
});

test.each(["/api/chat", "/v1/chat/completions"])(
  "%s passes through, and counts as the server reports",
  async (path) => {
    const { server, proxy, post } = await metered({
      content: "héllo there, 世界",
      usage: { read: 40, cached: 30, written: 7 },
    });
    const request = { model: "mock", messages: [user("hi")] };
    const received = await body(post(path, request));
    const exchanges = await proxy.take();
    expect(server.requests).toEqual([request]);
    expect(exchanges[0].reply).toBe(received);
    expect(readReply(received).text).toBe("héllo there, 世界");
    expect(count(exchanges)).toMatchObject({ turns: 1, usage: { read: 40, cached: 30, written: 7 } });
  },
);

test("a hang-up reaches the server, and what was written until then counts", async () => {
  const ended = vi.fn();
  const { createServer } = await import("node:http");
  const server = createServer((_, response) => {
    response.on("close", ended);
    for (const content of "abc") response.write(`${JSON.stringify({ message: { content } })}\n`);
  }).listen(0, "127.0.0.1");
  await new Promise((listening) => server.on("listening", listening));
  const proxy = await openProxy({ url: `http://127.0.0.1:${server.address().port}`, sampling: {} });
  open.push(proxy, server);
  const answer = await send(`${proxy.url}/api/chat`, { json: { messages: [user("hi")] } });
  let received = "";
  for await (const chunk of answer.body) {
    received += chunk;
    if (received.includes('"c"}}')) break;
  }
  await vi.waitFor(() => expect(ended).toHaveBeenCalled(), 30_000);
  const exchanges = await proxy.take();
  expect(exchanges[0].hungUp).toBe(true);
  expect(count(exchanges, { recounted: new Map([[exchanges[0], 21]]) }).usage).toEqual({
    read: 21,
    cached: 0,
    written: 3,
  });
});

test("a warm-up costs tokens but is no turn, and a load or a refusal costs nothing", async () => {
  const { proxy, post } = await metered([{ usage: { read: 10, written: 1 } }, { status: 500 }]);
  await body(post("/api/chat", { messages: [] }));
  await body(post("/api/chat", { messages: [user("a")], options: { num_predict: 1 } }));
  expect((await post("/api/chat", { messages: [user("b")] })).status).toBe(500);
  expect(count(await proxy.take())).toMatchObject({ turns: 0, usage: { read: 10, written: 1 } });
});

test("reuse is inferred for a server that does not report it", () => {
  const system = { role: "system", content: "Be brief and right. ".repeat(20) };
  const said = (content, read, written) => ({ message: { content }, prompt_eval_count: read, eval_count: written });
  const warmUp = exchange([system, user(".")], said("x", 100, 1));
  const first = exchange([system, user("Fix it")], said("Looking now", 110, 5));
  const second = exchange(
    [system, user("Fix it"), { role: "assistant", content: "Looking now" }, user("ok")],
    said("", 125, 1),
  );
  expect(count([first, second]).usage.cached).toBe(115);
  expect(count([first], { warmUp }).usage).toEqual({ read: 110, cached: 99, written: 5 });
  expect(count([first, exchange([user("Other")], said("", 9, 1))]).usage.cached).toBe(0);
});

test("the responses API gets the sampling that Codex cannot set, and is counted", async () => {
  const routes = { "POST /v1/responses": { usage: { input_tokens: 12, output_tokens: 3 } } };
  const { server, proxy, post } = await metered("", { sampling: { temperature: 0.2, top_p: 0.9 } }, { routes });
  await body(post("/v1/responses", { input: [user("hi")], top_p: 0.5, reasoning: { effort: "none" } }));
  expect(server.log[0].body).toMatchObject({ temperature: 0.2, top_p: 0.5 });
  expect(count(await proxy.take())).toMatchObject({
    usage: { read: 12, written: 3 },
    conditions: { temperature: 0.2, top_p: 0.5, thinking: "off" },
  });
});

test("the key goes to the server, but not for a web page", async () => {
  const { server, post } = await metered("ok", { key: "k-1" });
  await body(post("/api/chat", { messages: [user("hi")] }));
  expect((await post("/api/chat", {}, { headers: { origin: "http://page.test" } })).status).toBe(403);
  expect(server.log.map(({ headers }) => headers.authorization)).toEqual(["Bearer k-1"]);
});

test("each API's words for the same conditions compare equal", () => {
  expect(conditionsOf({ options: { temperature: 0.2 }, think: false })).toEqual(
    conditionsOf({ temperature: 0.2, reasoning_effort: "none" }),
  );
});

test("a fixed prompt holds nothing from the request on", () => {
  const request = {
    messages: [{ role: "system", content: "s" }, user("do MARK"), { role: "assistant", content: "a.py" }],
  };
  expect(upTo("MARK", request).messages).toEqual([request.messages[0], user(".")]);
  for (const api of ["ollama", "completions", "responses"]) expect(isWarmUp(asWarmUp(api, request))).toBe(true);
});

test("a reply cut at any byte reads as a start of the whole", () => {
  const cutReply = (pieces, share) => {
    const raw = pieces.map((content) => `data: ${JSON.stringify({ choices: [{ delta: { content } }] })}\n\n`).join("");
    expect(readReply(raw).text).toBe(pieces.join(""));
    expect(pieces.join("").startsWith(readReply(raw.slice(0, (raw.length * share) / 100)).text)).toBe(true);
  };
  fc.assert(fc.property(fc.array(fc.string({ unit: "grapheme" })), fc.nat(100), cutReply), { seed: 12 });
});
