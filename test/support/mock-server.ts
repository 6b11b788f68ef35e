import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

/**
 * A model server on loopback that speaks Ollama's API at `url` and the OpenAI API at `${url}/v1`.
 *
 * `replies` answers the chat requests in order, and its last entry repeats. A reply is a string, a function
 * `(request, index)` that gives a reply, or an object with any of:
 *
 *   content, thinking, calls: [{name, arguments}], done_reason, usage: {read, cached, written, readMs, writeMs}
 *   status, error, headers   an HTTP failure; `error` without `status` comes inside the stream, after the content
 *   cut                      the connection drops after the content
 *   hang                     nothing follows the content until the client hangs up
 *   endless                  the content repeats until the client hangs up
 *   delayMs, pieceMs         silence before the headers, and between pieces
 *   raw                      the response's body, byte for byte
 *
 * Options: `models` (names), `capabilities`, `context` (trained), `loaded` (the window of a model that is in memory
 * from the start), `bare` (chat routes only), `routes` ({"GET /props": body or function}; a body may have a numeric `status`), `port`.
 * `/v1/responses` takes only `raw` replies and failures.
 *
 * `requests` holds the bodies of the chat requests, and `log` every request as {method, path, headers, body}.
 */
export async function mockServer(replies, options = {}) {
  const script = [replies].flat();
  const requests = [];
  const log = [];
  const state = { window: options.loaded };
  const routes = { ...(options.bare ? {} : discovery(options, state)), ...options.routes };

  async function answer(incoming, response) {
    const sent = await text(incoming);
    const body = sent ? JSON.parse(sent) : undefined;
    const path = new URL(incoming.url, "http://mock").pathname;
    log.push({ method: incoming.method, path, headers: incoming.headers, body });

    const route = routes[`${incoming.method} ${path}`];
    if (route) {
      const given = typeof route === "function" ? await route(body, incoming.url) : route;
      return json(response, Number(given.status) || 200, given);
    }
    if (path === "/api/generate" || (path === "/api/chat" && !body.messages?.length)) {
      state.window = body.keep_alive === 0 ? undefined : (body.options?.num_ctx ?? 4096);
      return json(response, 200, { done: true, done_reason: state.window ? "load" : "unload" });
    }
    const wire = { "/api/chat": ollama, "/v1/chat/completions": openai, "/v1/responses": openai }[path];
    if (!wire) return response.writeHead(404).end("404 page not found");

    const index = requests.push(body) - 1;
    state.window = body.options?.num_ctx ?? state.window;
    const entry = script[Math.min(index, script.length - 1)];
    const reply = typeof entry === "function" ? await entry(body, index) : entry;
    await play(typeof reply === "string" ? { content: reply } : reply, wire, body, response);
  }

  const server = createServer((incoming, response) => {
    answer(incoming, response).catch((error) => response.destroy(error));
  });
  await once(server.listen(options.port ?? 0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    requests,
    log,
    async close() {
      server.close();
      server.closeAllConnections();
      await once(server, "close");
    },
  };
}

function discovery({ models = ["mock"], capabilities = ["completion", "tools"], context = 131072 }, state) {
  const listed = (name) => ({ name, model: name, size: 1e9, size_vram: 0 });
  return {
    "GET /api/version": { version: "0.40.18" },
    "GET /api/tags": { models: models.map(listed) },
    "GET /api/ps": () => ({ models: state.window ? [{ ...listed(models[0]), context_length: state.window }] : [] }),
    "POST /api/show": { capabilities, model_info: { "general.architecture": "mock", "mock.context_length": context } },
    "GET /v1/models": { object: "list", data: models.map((id) => ({ id, object: "model" })) },
  };
}

function json(response, status, body, headers = {}) {
  response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
}

const pieces = (whole = "") => whole.match(/.{1,12}/gsu) ?? [];

async function play(reply, wire, request, response) {
  if (reply.delayMs) await sleep(reply.delayMs);
  if (reply.status) return json(response, reply.status, wire.failure(reply.error ?? "failed"), reply.headers);
  response.setHeader("content-type", wire.type);
  if (reply.raw !== undefined) return response.end(reply.raw);

  const write = (chunk) => new Promise((done) => response.write(wire.frame(chunk), done));
  const chunks = [
    ...pieces(reply.thinking).map(wire.thinking),
    ...pieces(reply.content).map(wire.content),
    ...(reply.calls ?? []).flatMap(wire.call),
  ];
  do {
    for (const chunk of chunks) {
      if (response.destroyed) return;
      await write(chunk);
      if (reply.pieceMs || reply.endless) await sleep(reply.pieceMs ?? 1);
    }
  } while (reply.endless);

  if (reply.hang) return;
  if (reply.cut) return response.destroy();
  const read = Math.ceil(JSON.stringify([request.messages, request.tools]).length / 4);
  const usage = { read, written: chunks.length, ...reply.usage };
  for (const chunk of reply.error ? [wire.failure(reply.error)] : wire.end(reply, usage)) await write(chunk);
  response.end();
}

let callCount = 0;
const said = (fields) => ({
  model: "mock",
  created_at: "2026-01-01T00:00:00Z",
  message: { role: "assistant", content: "", ...fields },
  done: false,
});

const ollama = {
  type: "application/x-ndjson",
  frame: (chunk) => `${JSON.stringify(chunk)}\n`,
  failure: (error) => ({ error }),
  thinking: (thinking) => said({ thinking }),
  content: (content) => said({ content }),
  call: ({ id = `call_${++callCount}`, ...call }, index) =>
    said({ tool_calls: [{ id, function: { index, ...call } }] }),
  end: (reply, usage) => [
    {
      ...said({}),
      done: true,
      done_reason: reply.done_reason ?? "stop",
      load_duration: 1e6,
      prompt_eval_count: usage.read,
      prompt_eval_cached_count: usage.cached,
      prompt_eval_duration: (usage.readMs ?? usage.read) * 1e6,
      eval_count: usage.written,
      eval_duration: (usage.writeMs ?? usage.written * 10) * 1e6,
    },
  ],
};

const delta = (fields, finish = null) => ({ choices: [{ index: 0, delta: fields, finish_reason: finish }] });

const openai = {
  type: "text/event-stream",
  frame: (chunk) => `data: ${typeof chunk === "string" ? chunk : JSON.stringify(chunk)}\n\n`,
  failure: (message) => ({ error: { message } }),
  thinking: (piece) => delta({ reasoning_content: piece }),
  content: (content) => delta({ content }),
  call: ({ id = `call_${++callCount}`, name, arguments: given }, index) => [
    delta({ tool_calls: [{ index, id, type: "function", function: { name, arguments: "" } }] }),
    ...pieces(typeof given === "string" ? given : JSON.stringify(given)).map((piece) =>
      delta({ tool_calls: [{ index, function: { arguments: piece } }] }),
    ),
  ],
  end: (reply, usage) => [
    delta({}, reply.done_reason ?? (reply.calls?.length ? "tool_calls" : "stop")),
    {
      choices: [],
      usage: {
        prompt_tokens: usage.read,
        completion_tokens: usage.written,
        prompt_tokens_details: { cached_tokens: usage.cached ?? 0 },
      },
    },
    "[DONE]",
  ],
};
