import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:net";
import { join } from "node:path";
import { execa } from "execa";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { findProgram } from "../../src/base/process.ts";
import { connectModel, listModels } from "../../src/model/connect.ts";
import { recover } from "../../src/model/recovery/recover.ts";
import { HELLO, TOOLS, withoutIds } from "../model/support.ts";
import { scratch } from "../support/cli.ts";
import { REPLY, syntheticModel } from "../support/synthetic-model.ts";
import { must, statusOf, syntheticHome } from "./support.ts";

const READ = { name: "read", arguments: { path: "a.py" } };
const tagged = (call) => `<tool_call>${JSON.stringify(call)}</tool_call>`;
const TOO_LONG = { ...HELLO, messages: [{ role: "user", content: "word ".repeat(2000) }] };
const AFTER_A_CALL = {
  ...HELLO,
  tools: TOOLS,
  messages: [
    ...HELLO.messages,
    { role: "assistant", content: "", calls: [{ id: "abc123xyz", ...READ }] },
    { role: "tool", callId: "abc123xyz", name: "read", content: "x = 1" },
  ],
};

describe("Ollama", () => {
  const template =
    "{{ range .Tools }}{{ .Function.Name }}{{ end }}{{ range .Messages }}{{ .Content }}{{ if .ToolCalls }}<tool_call>" +
    '{{ range .ToolCalls }}{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}{{ end }}' +
    "</tool_call>{{ end }}{{ end }}";
  let url;

  beforeAll(async () => {
    const home = await syntheticHome();
    await must(["start"], home);
    ({ url } = await statusOf(home));
  });

  /** A model that always says `reply`. */
  async function saying(name, reply) {
    const body = syntheticModel(reply);
    const digest = `sha256:${createHash("sha256").update(body).digest("hex")}`;
    const blob = `${url}/api/blobs/${digest}`;
    if (!(await fetch(blob, { method: "HEAD" })).ok) await fetch(blob, { method: "POST", body });
    const creation = { model: name, files: { "m.gguf": digest }, template, stream: false };
    await fetch(`${url}/api/create`, { method: "POST", body: JSON.stringify(creation) });
    return connectModel({ provider: "ollama", url, name, context: 2048 });
  }

  test("answers with its own counts, and refuses a prompt that does not fit", async () => {
    const model = await saying("plain", REPLY);
    expect(await listModels({ provider: "ollama", url })).toContain("plain:latest");
    const reply = await model.chat(AFTER_A_CALL);
    expect(reply).toMatchObject({ text: REPLY, stop: "done" });
    expect(reply.estimated).toBeUndefined();
    expect((await model.chat(TOO_LONG)).stop).toBe("overflow");
  });

  test("delivers a call, and unloads what the client loaded", async () => {
    const model = await saying("caller", tagged(READ));
    expect(model.info.dialect).toBe("native");
    expect((await model.chat(AFTER_A_CALL)).calls).toMatchObject([READ]);
    expect(await model.isLoaded()).toBe(true);
    await model.release();
    await expect.poll(model.isLoaded, { timeout: 30_000 }).toBe(false);
  });

  test("gives up a call that its parser dropped, by the second try", async () => {
    const model = await saying("sloppy", tagged({ name: "open_file", arguments: { file: "a.py" } }));
    await model.chat(AFTER_A_CALL);
    expect(withoutIds(recover(await model.chat(AFTER_A_CALL), TOOLS).calls)).toEqual([READ]);
  });

  test("leads from a mistyped name to the right one", async () => {
    const model = await connectModel({ provider: "ollama", url, name: "synthetik:latest" });
    await expect(model.chat(HELLO)).rejects.toMatchObject({ hint: expect.stringContaining("synthetic") });
  });
});

describe.skipIf(!findProgram("llama-server"))("llama-server", () => {
  const folder = scratch({ "m.gguf": syntheticModel(tagged(READ)), "other.gguf": syntheticModel() });
  const servers = [];
  let url;

  async function start(...args) {
    const spare = createServer().listen(0, "127.0.0.1");
    await once(spare, "listening");
    const { port } = spare.address();
    await once(spare.close(), "close");
    const flags = ["--host", "127.0.0.1", "--port", port, "-c", 4096, "-np", 1, "-t", 1, "--chat-template", "chatml"];
    servers.push(
      execa("llama-server", [...args, ...flags.map(String)], { reject: false, env: { LLAMA_CACHE: scratch() } }),
    );
    const address = `http://127.0.0.1:${port}/v1`;
    const isUp = async () => (await fetch(`${address}/health`).catch(() => undefined))?.ok;
    await vi.waitUntil(isUp, { timeout: 120_000 });
    return address;
  }

  beforeAll(async () => {
    url = await start("-m", join(folder, "m.gguf"), "--api-key", "sesame");
    vi.stubEnv("LLAMA_API_KEY", "sesame");
  });

  afterAll(async () => {
    vi.unstubAllEnvs();
    for (const server of servers) server.kill();
    await Promise.all(servers);
  });

  test("as a router, it tells the window of the model that is named, and then that it is loaded", async () => {
    const choice = { provider: "llamacpp", url: await start("--models-dir", folder) };
    expect((await connectModel({ ...choice, name: "other" })).info.context).toBe(4096);
    expect((await connectModel(choice)).info.name).toBe("other");
  });

  test("tells its model and window, reuses the prompt, and refuses one that does not fit", async () => {
    const model = await connectModel({ provider: "llamacpp", url, context: 9000 });
    expect(model.info).toMatchObject({ name: expect.stringContaining("m.gguf"), context: 4096 });
    await model.chat(AFTER_A_CALL);
    const reply = await model.chat(AFTER_A_CALL);
    expect(withoutIds(recover(reply, TOOLS).calls)).toEqual([READ]);
    expect(reply.usage.cached).toBeGreaterThan(reply.usage.read / 2);
    expect((await model.chat(TOO_LONG)).stop).toBe("overflow");
  });

  test("a wrong key is named as the cause", async () => {
    vi.stubEnv("LLAMA_API_KEY", "wrong");
    const asking = connectModel({ provider: "llamacpp", url }).then((model) => model.chat(HELLO));
    await expect(asking).rejects.toMatchObject({ hint: expect.stringContaining("LLAMA_API_KEY") });
  });
});
