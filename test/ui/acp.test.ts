import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { Readable, Writable } from "node:stream";
import { pathToFileURL } from "node:url";
import { client, ndJsonStream, PROTOCOL_VERSION } from "@agentclientprotocol/sdk";
import { expect, onTestFinished, test } from "vitest";
import { unruly } from "../extensions/support.ts";
import { ENTRY, satyrn, scratch } from "../support/cli.ts";
import { mockServer } from "../support/mock-server.ts";
import { isAlive } from "../support/processes.ts";
import { call, scriptedServer, sentIn, until } from "../support/terminal.ts";

/** The SDK's own client, connected to the built command. `decide` answers each request for permission. */
async function editor(server, { home = scratch(), decide } = {}) {
  const child = spawn(process.execPath, [ENTRY, "acp", "--base-url", server.url, "-m", "mock"], {
    env: { ...process.env, SATYRN_HOME: home },
    stdio: ["pipe", "pipe", "inherit"],
  });
  const exited = once(child, "exit");
  const hangUp = async () => {
    child.stdin.end();
    return (await exited)[0];
  };
  onTestFinished(hangUp);
  const updates = [];
  const questions = [];
  const { agent } = client({ name: "test" })
    .onNotification("session/update", ({ params }) => void updates.push(params.update))
    .onRequest("session/request_permission", async ({ params }) => {
      const kind = await decide(questions.push(params) - 1);
      return { outcome: { outcome: "selected", optionId: params.options.find((each) => each.kind === kind).optionId } };
    })
    .connect(ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout)));
  await agent.request("initialize", { protocolVersion: PROTOCOL_VERSION, clientCapabilities: {} });
  const of = (kind) => updates.filter((update) => update.sessionUpdate === kind);
  return {
    agent,
    of,
    questions,
    hangUp,
    said: (kind) =>
      of(kind)
        .map((update) => update.content.text)
        .join(""),
    open: async (cwd, mcpServers = []) => (await agent.request("session/new", { cwd, mcpServers })).sessionId,
    prompt: (sessionId, text, ...more) =>
      agent.request("session/prompt", { sessionId, prompt: [{ type: "text", text }, ...more] }),
  };
}

test("an editor gets streamed text, diffs and approvals, and loads the session again", async () => {
  const server = await scriptedServer([
    { thinking: "A small change.", ...call("edit", { path: "a b.txt", old: "one", new: "two" }) },
    call("write", { path: "unwanted.txt", content: "x\n" }),
    "I changed the word, and left the rest alone.",
  ]);
  const [home, cwd] = [scratch(), scratch({ "a b.txt": "one walnut\n" })];
  const path = join(cwd, "a b.txt");
  const first = await editor(server, { home, decide: (at) => ["allow_once", "reject_once"][at] });
  const sessionId = await first.open(cwd);
  await first.agent.request("session/set_mode", { sessionId, modeId: "ask" });
  const link = { type: "resource_link", name: "a b.txt", uri: pathToFileURL(path).href };
  const unsaved = { type: "resource", resource: { uri: "untitled:1", text: "not saved yet" } };
  expect(await first.prompt(sessionId, "change the word in", link, unsaved)).toEqual({ stopReason: "end_turn" });

  expect(sentIn(server.asked[0])).toContain("one walnut");
  expect(sentIn(server.asked[0])).toContain("not saved yet");
  const diff = { type: "diff", path, oldText: "one walnut\n", newText: "two walnut\n" };
  const [edit, write] = first.of("tool_call");
  expect(edit).toMatchObject({ kind: "edit", locations: [{ path }] });
  expect(first.questions[0].toolCall).toMatchObject({ toolCallId: edit.toolCallId, content: [diff, {}] });
  const last = ({ toolCallId }) => first.of("tool_call_update").findLast((each) => each.toolCallId === toolCallId);
  expect(last(edit)).toMatchObject({ status: "completed", content: [diff, {}] });
  expect(last(write).status).toBe("failed");
  expect(existsSync(join(cwd, "unwanted.txt"))).toBe(false);
  expect(first.said("agent_thought_chunk")).toBe("A small change.");
  expect(first.said("agent_message_chunk")).toBe("I changed the word, and left the rest alone.");
  expect(first.of("agent_message_chunk").length).toBeGreaterThan(1);

  await first.prompt(sessionId, "/undo");
  expect(readFileSync(path, "utf8")).toBe("one walnut\n");
  expect(await first.hangUp()).toBe(0);

  const second = await editor(server, { home });
  expect((await second.agent.request("session/list", { cwd })).sessions).toMatchObject([{ sessionId, cwd }]);
  await second.agent.request("session/load", { sessionId, cwd, mcpServers: [] });
  expect(second.said("user_message_chunk")).toContain("change the word");
  expect(second.said("agent_message_chunk")).toContain("I changed the word");
  expect(second.of("tool_call")).toHaveLength(2);
});

test("cancel ends a silent reply and an unanswered approval, and errors keep their words", async () => {
  const server = await scriptedServer([
    { hang: true },
    call("write", { path: "new.txt", content: "x\n" }),
    { status: 401, error: "no entry" },
    "Fine.",
  ]);
  const { agent, open, prompt, questions } = await editor(server, { decide: () => new Promise(() => {}) });
  const cwd = scratch();
  const sessionId = await open(cwd);
  await agent.request("session/set_mode", { sessionId, modeId: "ask" });
  for (const waiting of [server.asked, questions]) {
    const turn = prompt(sessionId, "create new.txt");
    await until(() => expect(waiting).toHaveLength(1));
    await expect(prompt(sessionId, "too soon")).rejects.toThrow("still running");
    await agent.notify("session/cancel", { sessionId });
    expect(await turn).toEqual({ stopReason: "cancelled" });
  }
  expect(existsSync(join(cwd, "new.txt"))).toBe(false);
  await expect(prompt(sessionId, "hello")).rejects.toThrow(/no entry|401/);
  await expect(prompt("unknown", "hello")).rejects.toThrow("no such session");
  await expect(open("relative")).rejects.toThrow("absolute path");
  expect(await prompt(sessionId, "hello")).toEqual({ stopReason: "end_turn" });
});

test("the mode and the effort are options, kept in step with the older modes", async () => {
  const server = await mockServer(["Done."], { capabilities: ["completion", "tools", "thinking"] });
  onTestFinished(server.close);
  const { agent, of, prompt } = await editor(server);
  const cwd = scratch({ "logo.png": "\0\0" });
  const { sessionId, configOptions } = await agent.request("session/new", { cwd, mcpServers: [] });
  const valuesIn = (options) => options.map(({ currentValue }) => currentValue);
  const set = (configId, value) => agent.request("session/set_config_option", { sessionId, configId, value });
  expect(valuesIn(configOptions)).toEqual(["auto", "off"]);
  await agent.request("session/set_mode", { sessionId, modeId: "ask" });
  expect(valuesIn((await set("effort", "medium")).configOptions)).toEqual(["ask", "medium"]);
  await expect(set("mode", "ful")).rejects.toThrow('"full"');
  expect(valuesIn(of("config_option_update")[0].configOptions)).toEqual(["ask", "off"]);

  const binary = { type: "resource", resource: { uri: pathToFileURL(join(cwd, "logo.png")).href, blob: "AAA=" } };
  expect(await prompt(sessionId, "what is", binary)).toEqual({ stopReason: "end_turn" });
  expect(server.requests.at(-1)).toMatchObject({ think: true });
  expect(JSON.stringify(server.requests.at(-1))).toContain("logo.png");
});

test("an editor's MCP servers join the conversation, and end with it", async () => {
  const { entry, pids } = unruly("mcp");
  const server = await scriptedServer([call("mcp__from_editor__add", { a: 1, b: 2 }), "Three."]);
  const { agent, open, prompt, questions } = await editor(server, { decide: () => "allow_once" });
  const sessionId = await open(scratch(), [{ name: "from editor", ...entry, env: [{ name: "A", value: "${UNSET}" }] }]);
  await prompt(sessionId, "Add them.");
  expect([questions.length, sentIn(server.asked[1]).includes("sum 3")]).toEqual([1, true]);
  await agent.request("session/close", { sessionId });
  expect(pids().map(isAlive)).toEqual([false]);
});

test("a folder opened through a link is the same project as at the terminal, under the editor's own name", async () => {
  const server = await scriptedServer([call("edit", { path: "a.txt", old: "one", new: "two" }), "Changed."]);
  const [home, real, cwd] = [scratch(), scratch({ "a.txt": "one\n" }), join(scratch(), "link")];
  symlinkSync(real, cwd, "junction");
  const { agent, open, prompt, of } = await editor(server, { home });
  const sessionId = await open(cwd);
  await prompt(sessionId, "change it");
  expect(readFileSync(join(real, "a.txt"), "utf8")).toBe("two\n");
  expect(of("tool_call")[0].locations).toEqual([{ path: join(cwd, "a.txt") }]);
  expect((await agent.request("session/list", { cwd })).sessions).toMatchObject([{ sessionId, cwd }]);
  expect((await satyrn(["history"], { home, cwd })).stdout).toContain(sessionId);
  await satyrn(["undo"], { home, cwd });
  expect(readFileSync(join(real, "a.txt"), "utf8")).toBe("one\n");
});
