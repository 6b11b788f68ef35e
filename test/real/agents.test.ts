// The real agents, installed from their pins, against scripted models.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { satyrn, scratch } from "../support/cli.ts";
import { mockServer } from "../support/mock-server.ts";
import { responsesServer } from "../support/responses-server.ts";
import { agentHome } from "./support.ts";

const PROMPT = 'Set x to 2 in a.py, "now" --please';
const COMMAND = "echo 'x = 2' > a.py";
const hasActed = (request) => /"role":"tool"|function_call_output/.test(JSON.stringify(request));
const calling = (call) => (request) => (hasActed(request) ? "Changed it." : call);

const SERVERS = {
  aider: () => mockServer("Changed it.\n\na.py\n```\nx = 2\n```\n"),
  pi: () => mockServer(calling({ calls: [{ name: "bash", arguments: { command: COMMAND } }] })),
  opencode: () =>
    mockServer(calling({ calls: [{ name: "bash", arguments: { command: COMMAND, description: "Set" } }] })),
  codex: () => responsesServer(calling({ name: "exec_command", arguments: { cmd: COMMAND } })),
};

test.each(Object.keys(SERVERS))("%s does a request in the sandbox, and leaves nothing else behind", async (agent) => {
  const home = await agentHome(agent);
  const server = await SERVERS[agent]();
  const [cwd, HOME] = [scratch({ "a.py": "x = 1\n" }), scratch()];
  const args = [
    "code",
    "--agent",
    agent,
    "--base-url",
    server.url,
    "--model",
    "smollm3",
    "--context",
    "8k",
    "-p",
    PROMPT,
  ];
  const { stdout, stderr, exitCode } = await satyrn(args, { home, cwd, env: { HOME } });
  await server.close();

  expect(exitCode, stderr).toBe(0);
  expect(stdout).toContain("Changed it.");
  expect(readFileSync(join(cwd, "a.py"), "utf8")).toBe("x = 2\n");
  expect([readdirSync(cwd), readdirSync(HOME)]).toEqual([["a.py"], []]);
  const [first] = server.requests;
  expect(JSON.stringify(first)).toContain(JSON.stringify(PROMPT).slice(1, -1));
  expect(first.think ?? first.reasoning_effort ?? first.reasoning.effort).toBeOneOf([false, "none"]);
  if (agent !== "codex") expect(first.options ?? first).toMatchObject({ temperature: 0.2, top_p: 0.95 });
  expect(server.requests).toHaveLength(agent === "aider" ? 1 : 2);
});
