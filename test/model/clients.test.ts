import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { codeOf } from "../../src/base/errors.ts";
import { connectModel, listModels } from "../../src/model/connect.ts";
import { keyFor, removeKey, storedKeys, storeKey } from "../../src/model/keys.ts";
import { scratch } from "../support/cli.ts";
import { mockServer } from "../support/mock-server.ts";
import { HELLO, TOOLS } from "./support.ts";

beforeEach(() => {
  vi.stubEnv("SATYRN_HOME", scratch());
  for (const name of ["OPENAI_API_KEY", "ANTHROPIC_API_KEY", "OPENAI_BASE_URL"]) vi.stubEnv(name, "");
});
afterEach(() => vi.unstubAllEnvs());

async function connected(provider, replies, options = {}, choice = {}) {
  const server = await mockServer(replies, options);
  onTestFinished(server.close);
  return { server, model: await connectModel({ provider, url: server.url, name: "mock", ...choice }) };
}

const events = (...chunks) => chunks.map((chunk) => `data: ${JSON.stringify(chunk)}\r\n\r\n`).join("");

describe.each(["ollama", "openai"])("%s", (provider) => {
  const replyTo = async (reply, request = {}) =>
    (await connected(provider, [reply])).model.chat({ ...HELLO, ...request });

  test("streams text and thinking, and reports usage", async () => {
    const seen = { text: "", thinking: "" };
    const usage = { read: 90, cached: 60, written: 7 };
    const said = { text: "Ça marche 😀, très bien", thinking: "Let me think about it" };
    const onDelta = ({ kind, text }) => {
      seen[kind] += text;
    };
    const reply = await replyTo({ content: said.text, thinking: said.thinking, usage }, { onDelta });
    expect(reply).toMatchObject({ ...said, usage, stop: "done" });
    expect(seen).toEqual(said);
  });

  test.each([
    ["length", { content: "a", done_reason: "length" }],
    ["cut", { content: "a", cut: true }],
    ["cut", { cut: true }],
    ["cut", { raw: "" }],
    ["cut", { raw: 'data: {"choi\n\n' }],
    ["cut", { content: "a", error: "an error was encountered while running the model: unexpected EOF" }],
    ["overflow", { status: 400, error: "the input length exceeds the context length" }],
    ["overflow", { status: 400, error: "This model's maximum context length is 8192 tokens." }],
    ["overflow", { status: 400, error: "prompt is too long: 210000 tokens > 200000 maximum" }],
    ["overflow", { status: 500, error: "no user query found in messages" }],
    ["malformed", { status: 500, error: 'llama-server returned invalid tool call arguments for "read": json: cannot' }],
    ["malformed", { content: "a", error: "XML syntax error on line 3" }],
    ["malformed", { status: 500, error: "error parsing tool call: raw='exceeds the context', err=x" }],
  ])("ends with %s on %j", async (stop, reply) => {
    expect((await replyTo(reply)).stop).toBe(stop);
  });

  test.each([
    [{ status: 500, error: "model requires more system memory (9 GiB) than is available" }, /smaller --context/],
    [{ status: 400, error: "mock does not support tools" }, /--dialect text/],
    [{ status: 500, error: "llama-server reported out-of-memory during startup" }, /smaller --context/],
    [{ status: 500, error: "llama-server process has terminated: signal: killed" }, /server's log/],
    [{ status: 500, error: "tools param requires --jinja flag" }, /--dialect text/],
    [{ status: 401, error: "no" }, /config key/],
    [{ status: 429, error: "insufficient_quota" }, /credit/],
    [{ status: 429, headers: { "retry-after": "7200" } }, /2 h/],
    [{ status: 503, headers: { "retry-after": "0" } }, /stayed busy/],
    [{ status: 307, headers: { location: "/elsewhere" } }, /--base-url/],
  ])("says what to do about %j", async (reply, hint) => {
    await expect(replyTo(reply)).rejects.toMatchObject({ hint: expect.stringMatching(hint) });
  });

  test("waits as long as Retry-After says", async () => {
    const { model } = await connected(provider, [{ status: 429, headers: { "retry-after": "1" } }, "ok"]);
    const onBusy = vi.fn();
    const started = performance.now();
    expect((await model.chat({ ...HELLO, onBusy })).text).toBe("ok");
    expect(performance.now() - started).toBeGreaterThan(990);
    expect(onBusy.mock.calls).toEqual([[1]]);
  });

  test("hangs up when told to, and estimates the usage", async () => {
    const reply = await replyTo({ content: "again ", endless: true }, { onDelta: () => "stop" });
    expect(reply).toMatchObject({ stop: "halted", text: "again ", estimated: true, usage: { written: 1 } });
  });

  test.each([{ hang: true }, { content: "a", hang: true }, { status: 429, headers: { "retry-after": "200" } }])(
    "is cancelled during %j",
    async (reply) => {
      await expect(replyTo(reply, { signal: AbortSignal.timeout(150) })).rejects.toMatchObject({
        name: "TimeoutError",
      });
    },
  );

  test("works on a server without discovery routes", async () => {
    const { model } = await connected(provider, ["ok"], { bare: true });
    expect(model.info).toMatchObject({ dialect: "native", continues: false, efforts: [] });
    expect(await model.isLoaded()).toBeUndefined();
    expect((await model.chat(HELLO)).text).toBe("ok");
  });

  test("takes a server's only model, and otherwise lists them", async () => {
    expect((await connected(provider, [], { models: ["one"] }, { name: undefined })).model.info.name).toBe("one");
    const choosing = connected(provider, [], { models: ["one", "two"] }, { name: undefined });
    await expect(choosing).rejects.toMatchObject({ hint: expect.stringContaining("one, two") });
  });

  test("suggests the model that was meant", async () => {
    const { model } = await connected(provider, [{ status: 404, error: "not found" }], {}, { name: "mokc" });
    await expect(model.chat(HELLO)).rejects.toMatchObject({ hint: 'Did you mean "mock"?' });
  });

  test("names the address that refuses a connection", async () => {
    const server = await mockServer([]);
    await server.close();
    const error = await listModels({ provider, url: server.url }).catch((thrown) => thrown);
    expect(error.message).toContain(server.url);
    expect(codeOf(error)).toBe("ECONNREFUSED");
  });
});

describe("Ollama", () => {
  test("gets the same load options every time, and never truncates", async () => {
    const { model, server } = await connected("ollama", ["ok"], {}, { context: 6000 });
    await model.chat(HELLO);
    await model.chat({ ...HELLO, maxTokens: 0, temperature: 1, effort: "high" });
    const fixed = { truncate: false, shift: false, think: false, options: { num_ctx: 6000 } };
    expect(server.requests).toMatchObject([fixed, fixed]);
    expect(server.requests[1].options).toMatchObject({ num_predict: 1, temperature: 1 });
  });

  test("tells the dialect, the efforts and the window", async () => {
    const options = { capabilities: ["completion", "thinking"], loaded: 12000 };
    const { model, server } = await connected("ollama", ["ok"], options);
    expect(model.info).toMatchObject({ dialect: "text", efforts: ["off", "medium"], context: 12000 });
    await model.chat({ ...HELLO, effort: "low" });
    expect(server.requests[0].think).toBe(true);
    expect((await connected("ollama", [], { context: 2048 }, { context: 9000 })).model.info.context).toBe(2048);
  });

  test("takes a catalog model's facts from the catalog", async () => {
    const { model, server } = await connected("ollama", ["ok"], {}, { name: "gpt-oss:20b" });
    await model.chat(HELLO);
    expect(server.requests[0]).toMatchObject({ think: "low", options: { temperature: 1 } });
  });

  test.each([
    [undefined, false],
    [4096, true],
  ])("unloads only what this client loaded (loaded before: %s)", async (loaded, stays) => {
    const { model } = await connected("ollama", ["ok"], { loaded });
    await model.chat(HELLO);
    await model.release();
    expect(await model.isLoaded()).toBe(stays);
  });

  test("is asked for its tokens only once it has lost a call", async () => {
    const { model, server } = await connected("ollama", ["ok", "", "ok"]);
    for (let turn = 0; turn < 3; turn++) await model.chat({ ...HELLO, tools: TOOLS });
    expect(server.requests.map(({ logprobs }) => logprobs)).toEqual([undefined, undefined, true]);
  });
});

describe("OpenAI-compatible servers", () => {
  test("a field that the server refuses is left out from then on", async () => {
    const picky = (request) => {
      const field = ["stream_options", "max_tokens"].find((name) => name in request);
      return field ? { status: 400, error: `Unsupported parameter: '${field}'` } : "ok";
    };
    const { model, server } = await connected("openai", [picky]);
    await model.chat(HELLO);
    await model.chat(HELLO);
    expect(server.requests.map((request) => request.max_completion_tokens)).toEqual([undefined, undefined, 100, 100]);
  });

  test("calls that share an index stay apart", async () => {
    const piece = (id, path) => ({
      choices: [
        { delta: { tool_calls: [{ index: 0, id, function: { name: "read", arguments: `{"path":"${path}"}` } }] } },
      ],
    });
    const { model } = await connected("openai", [
      { raw: `: ping\n\n${events(piece("1", "a"), piece("2", "b"))}data: [DONE]\n\n` },
    ]);
    expect(await model.chat(HELLO)).toMatchObject({ stop: "done", calls: [{ id: "1" }, { id: "2" }] });
  });

  test("a reply in one piece is read too", async () => {
    const routes = {
      "POST /v1/chat/completions": { choices: [{ message: { content: "ok" }, finish_reason: "stop" }] },
    };
    expect(await (await connected("openai", [], { routes })).model.chat(HELLO)).toMatchObject({
      text: "ok",
      stop: "done",
    });
  });

  test.each([
    ["llamacpp", { "GET /props": { default_generation_settings: { n_ctx: 5000 } } }],
    ["openai", { "GET /v1/models": { data: [{ id: "mock", max_model_len: 5000 }] } }],
    [
      "lmstudio",
      { "GET /api/v1/models": { models: [{ key: "mock", loaded_instances: [{ config: { context_length: 5000 } }] }] } },
    ],
    [
      "lmstudio",
      { "GET /api/v0/models": { data: [{ id: "mock", max_context_length: 9e4, loaded_context_length: 5000 }] } },
    ],
  ])("the window that %s has loaded bounds the one asked for", async (provider, routes) => {
    expect((await connected(provider, [], { routes }, { context: 9000 })).model.info.context).toBe(5000);
  });
});

describe("keys", () => {
  test.each([
    ["openai", "Bearer sk-openai"],
    ["anthropic", "Bearer sk-anthropic"],
    ["llamacpp", undefined],
    ["ollama", undefined],
  ])("%s gets only its own", async (provider, header) => {
    vi.stubEnv("OPENAI_API_KEY", "sk-openai\r\n");
    storeKey("anthropic", "sk-anthropic");
    const { model, server } = await connected(provider, ["ok"]);
    await model.chat(HELLO);
    expect(new Set(server.log.map(({ headers }) => headers.authorization))).toEqual(new Set([header]));
  });

  test("a gateway does not get the key of the service that it imitates", () => {
    const gateway = "https://gateway.invalid/v1";
    vi.stubEnv("OPENAI_API_KEY", "sk-openai");
    expect(keyFor("openai", gateway)).toBeUndefined();
    vi.stubEnv("OPENAI_BASE_URL", gateway);
    expect(keyFor("openai", gateway)).toBe("sk-openai");
    storeKey("openai", "sk-gateway", gateway);
    expect([keyFor("openai", gateway), keyFor("openai", "https://api.openai.com/v1")]).toEqual([
      "sk-gateway",
      "sk-openai",
    ]);
  });

  test("an error does not repeat the key", async () => {
    vi.stubEnv("OPENAI_API_KEY", "sk-openai");
    const { model } = await connected("openai", [{ status: 401, error: "bad key sk-openai" }]);
    await expect(model.chat(HELLO)).rejects.toThrow("bad key [key]");
  });

  test.skipIf(process.platform === "win32")("are stored for their owner only, and can be removed", () => {
    storeKey("xai", "secret");
    expect(statSync(join(process.env.SATYRN_HOME, "keys.json")).mode & 0o777).toBe(0o600);
    expect([removeKey("xai"), removeKey("xai"), storedKeys()]).toEqual([true, false, []]);
  });

  test("the stored sample opens", () => {
    vi.stubEnv(
      "SATYRN_HOME",
      scratch({ "keys.json": readFileSync(new URL("../fixtures/formats/keys.json", import.meta.url)) }),
    );
    expect(keyFor("openai", "https://gateway.invalid/v1")).toBe("sample-gateway-key");
  });
});
