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
    ["overflow", { status: 400, error: "However, the model's context length is only 4096 tokens" }],
    ["overflow", { status: 400, error: "The prompt (length 5000) is longer than the maximum model length of 4096." }],
    ["overflow", { error: "Cannot truncate prompt with n_keep (15028) >= n_ctx (7424)" }],
    ["overflow", { status: 429, error: "Request too large for gpt-4o on tokens per min (TPM): Limit 30000" }],
    ["length", { content: "aaaa", error: "prediction aborted, token repeat limit reached" }],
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
    [{ status: 400, error: "Incorrect API key provided: xa***" }, /config key/],
    [{ status: 403, error: "Your newly created team doesn't have any credits yet." }, /credit/],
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

  test.each([404, 400])("suggests the model that was meant (HTTP %i)", async (status) => {
    const { model } = await connected(provider, [{ status, error: "model 'mokc' not found" }], {}, { name: "mokc" });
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

  test("goes on without its tokens where the engine refuses them beside tools", async () => {
    const jinja = ({ logprobs }) =>
      logprobs ? { status: 400, error: '{"error":{"message":"logprobs is not supported with tools + stream"}}' } : "ok";
    const { model, server } = await connected("ollama", ["", jinja]);
    const texts = [];
    for (let turn = 0; turn < 3; turn++) texts.push((await model.chat({ ...HELLO, tools: TOOLS })).text);
    expect(texts).toEqual(["", "ok", "ok"]);
    expect(server.requests.filter(({ logprobs }) => logprobs)).toHaveLength(1);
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

  test.each([
    "This model's maximum context length is 4096 tokens. However, you requested 5060 tokens (4036 in the messages, 1024 in the completion).",
    "You passed 4000 input tokens and requested 100 output tokens. However, the model's context length is only 4096 tokens",
    "max_tokens is too large: 16384. This model supports at most 4096 completion tokens",
    "max_tokens: 16384 > 8192, which is the maximum allowed number of output tokens",
  ])("a limit that is too high is left to the server: %s", async (error) => {
    const strict = (request) =>
      (request.max_tokens ?? request.max_completion_tokens) > 50 ? { status: 400, error } : "ok";
    const { model, server } = await connected("openai", [strict]);
    expect((await model.chat(HELLO)).text).toBe("ok");
    await model.chat({ ...HELLO, maxTokens: 1 });
    expect(server.requests.map((request) => request.max_tokens)).toEqual([100, undefined, 1]);
  });

  test("a prompt that is too long even without a limit overflows", async () => {
    const error = "This model's maximum context length is 4096 tokens. However, you requested 0 output tokens";
    const { model, server } = await connected("openai", [{ status: 400, error }]);
    expect([(await model.chat(HELLO)).stop, server.requests.length]).toEqual(["overflow", 2]);
  });

  test.each([
    ["abort", { stop: "cut", error: expect.stringContaining("abort") }],
    ["repetition", { stop: "length" }],
    ["model_context_window_exceeded", { stop: "length" }],
  ])("a reply that ends with %s is not taken for whole", async (done_reason, reply) => {
    expect(await (await connected("openai", [{ content: "a", done_reason }])).model.chat(HELLO)).toMatchObject(reply);
  });

  test("a filtered reply is not asked for again", async () => {
    const { model } = await connected("openai", [{ content: "a", done_reason: "content_filter" }]);
    await expect(model.chat(HELLO)).rejects.toMatchObject({ hint: expect.stringContaining("another way") });
  });

  test.each([
    ["xai", { total_tokens: 90 }, { usage: { written: 80 } }],
    ["anthropic", { total_tokens: 15 }, { usage: { written: 5, cached: 0 }, tellsCached: true }],
  ])("%s's counts are read as it means them", async (provider, more, reply) => {
    const said = {
      choices: [{ delta: { content: "ok", reasoning_content: "", reasoning: "hm" }, finish_reason: "stop" }],
    };
    const raw = events(said, { usage: { prompt_tokens: 10, completion_tokens: 5, ...more } });
    expect(await (await connected(provider, [{ raw }])).model.chat(HELLO)).toMatchObject({ ...reply, thinking: "hm" });
  });

  test("a model is found by its alias, and beyond the first page of Anthropic's list", async () => {
    const row = {
      id: "grok",
      aliases: ["mock"],
      context_length: 5000,
      capabilities: { reasoning_effort: ["low", "xhigh"] },
    };
    const { model } = await connected("xai", [], { routes: { "GET /v1/models": { data: [row] } } });
    expect(model.info).toMatchObject({ name: "mock", context: 5000, efforts: ["low", "max"] });
    const rows = [...Array(30).keys()].map((at) => ({ id: `m${at}`, max_input_tokens: 1000 * at }));
    const paged = (_, url) => ({ data: rows.slice(0, Number(/limit=(\d+)/.exec(url)?.[1] ?? 20)) });
    const claude = await connected("anthropic", [], { routes: { "GET /v1/models": paged } }, { name: "m29" });
    expect(claude.model.info.context).toBe(29_000);
  });

  test("llama-server is waited for while it loads", async () => {
    const readyAt = Date.now() + 400;
    const once = (body) => () => (Date.now() < readyAt ? { status: 503, error: { message: "Loading model" } } : body);
    const routes = {
      "GET /v1/models": once({ data: [{ id: "m.gguf" }] }),
      "GET /props": once({ default_generation_settings: { n_ctx: 5000 } }),
    };
    const { model } = await connected("llamacpp", [], { routes }, { name: undefined });
    expect(model.info).toMatchObject({ name: "m.gguf", context: 5000 });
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

describe("OpenAI's responses API", () => {
  const NOT_HERE = [
    {
      status: 400,
      error:
        "Function tools with reasoning_effort are not supported for gpt-5.6 in /v1/chat/completions. To use function tools, use /v1/responses or set reasoning_effort to 'none'.",
    },
    { status: 404, error: "This model is only supported in v1/responses and not in v1/chat/completions." },
  ];
  const usage = { input_tokens: 90, input_tokens_details: { cached_tokens: 60 }, output_tokens: 7 };
  const answering = (refusal, ...chunks) =>
    connected("openai", [refusal, { raw: events(...chunks) }], {}, { name: "gpt-5.6" });

  test.each(NOT_HERE)("is used from the moment that the server asks for it (HTTP $status)", async (refusal) => {
    const { model, server } = await answering(
      refusal,
      { type: "response.output_text.delta", delta: "Looking" },
      {
        type: "response.output_item.done",
        item: { type: "function_call", id: "fc", call_id: "c2", name: "read", arguments: "{}" },
      },
      { type: "response.completed", response: { usage } },
    );
    const messages = [
      ...HELLO.messages,
      { role: "assistant", content: "", calls: [{ id: "c1", name: "read", arguments: { path: "a" } }] },
      { role: "tool", callId: "c1", name: "read", content: "x" },
    ];
    await model.chat({ ...HELLO, tools: TOOLS });
    expect(await model.chat({ messages, tools: TOOLS, maxTokens: 1, effort: "high" })).toMatchObject({
      text: "Looking",
      calls: [{ id: "c2", name: "read", arguments: "{}" }],
      stop: "done",
      usage: { read: 90, cached: 60, written: 7 },
    });
    const posts = server.log.filter(({ method }) => method === "POST").map(({ path }) => path);
    expect(posts).toEqual(["/v1/chat/completions", "/v1/responses", "/v1/responses"]);
    expect(server.requests[2]).toMatchObject({ store: false, max_output_tokens: 16, reasoning: { effort: "high" } });
    expect(server.requests[2].tools[0]).toMatchObject({ type: "function", name: "read", strict: false });
    expect(server.requests[2].input).toEqual([
      { role: "user", content: "hi" },
      { type: "function_call", call_id: "c1", name: "read", arguments: '{"path":"a"}' },
      { type: "function_call_output", call_id: "c1", output: "x" },
    ]);
  });

  test.each([
    [
      "length",
      { type: "response.incomplete", response: { usage, incomplete_details: { reason: "max_output_tokens" } } },
    ],
    ["overflow", { type: "response.failed", response: { error: { code: "context_length_exceeded", message: "no" } } }],
    ["cut", { type: "response.output_text.delta", delta: "a" }],
  ])("ends with %s", async (stop, event) => {
    expect((await (await answering(NOT_HERE[0], event)).model.chat(HELLO)).stop).toBe(stop);
  });
});

describe("LM Studio", () => {
  function studio(model, choice, load = { instance_id: "mock:2" }) {
    const routes = {
      "GET /api/v1/models": { models: [{ key: "mock", type: "llm", max_context_length: 9e4, ...model }] },
      "POST /api/v1/models/load": load,
      "POST /api/v1/models/unload": {},
    };
    return connected("lmstudio", ["ok"], { routes }, choice);
  }
  const orders = ({ log }) => log.filter(({ path }) => path.endsWith("load")).map(({ body }) => body);

  test("loads a model once, with the window that is counted on, and unloads that instance", async () => {
    const { model, server } = await studio({}, { context: 32_768 });
    await Promise.all([model.chat(HELLO), model.chat(HELLO)]);
    await model.release();
    expect(orders(server)).toEqual([{ model: "mock", context_length: 32_768 }, { instance_id: "mock:2" }]);
  });

  test("says what to do when the model does not load", async () => {
    const { model, server } = await studio(
      {},
      {},
      { status: 500, error: { message: "insufficient system resources" } },
    );
    await expect(model.chat(HELLO)).rejects.toMatchObject({ hint: expect.stringContaining("smaller --context") });
    expect(server.requests).toEqual([]);
  });

  test.each(["mock", "mine"])("uses a loaded instance as it is, named %s", async (name) => {
    const { model, server } = await studio(
      { loaded_instances: [{ id: "mine", config: { context_length: 5000 } }] },
      { name },
    );
    await model.chat(HELLO);
    await model.release();
    expect([model.info.context, orders(server)]).toEqual([5000, []]);
  });

  test("tells the dialect and the efforts, and is told the effort in the field that it reads", async () => {
    const capabilities = { trained_for_tool_use: false, reasoning: { allowed_options: ["off", "on"] } };
    const { model, server } = await studio({ capabilities });
    expect(model.info).toMatchObject({ dialect: "text", efforts: ["off", "medium"], context: 16_384 });
    await model.chat(HELLO);
    await model.chat({ ...HELLO, effort: "high" });
    expect(server.requests.map((request) => request.reasoning_effort)).toEqual(["none", "medium"]);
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
