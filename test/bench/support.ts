import { afterEach } from "vitest";
import { whyNoSandbox } from "../../src/runs/exec.ts";
import { scratch } from "../support/cli.ts";
import { mockServer } from "../support/mock-server.ts";

export const hasSandbox = (await whyNoSandbox({ folder: scratch() })) === undefined;

/** Without a sandbox, bench and the other agents run only when told to go unconfined. */
export const MODE = hasSandbox ? [] : ["--mode", "full"];

const servers = [];
afterEach(() => Promise.all(servers.splice(0).map((server) => server.close())));

export async function serve(replies, options) {
  const server = await mockServer(replies, options);
  servers.push(server);
  return { ...server, flags: ["--base-url", server.url, "--model", "mock"] };
}

/** A .runtime whose settings describe the agent `toy`, which is a Node script that gets the URL, model and request. */
export function homeWithToy(script) {
  const program = scratch({ "toy.mjs": script });
  const command = JSON.stringify([process.execPath, `${program}/toy.mjs`, "{url}", "{model}"]);
  return scratch({ "settings.toml": `[agents.toy]\ncommand = ${command}\n[sandbox]\nreadable = ["${program}"]\n` });
}

/** Asks the model once, and runs its reply as a shell command. */
export const SHELL_TOY = `
import { execSync } from "node:child_process";
const [url, model, prompt] = process.argv.slice(2);
const messages = [{ role: "system", content: "You are a toy." }, { role: "user", content: prompt }];
const raw = await (await fetch(url + "/chat/completions", { method: "POST", body: JSON.stringify({ model, messages }) })).text();
const pieces = raw.split("\\n").filter((line) => line.startsWith("data: {")).map((line) => JSON.parse(line.slice(6)));
execSync(pieces.map(({ choices }) => choices[0]?.delta.content).join(""), { stdio: "inherit" });
`;

export const mentions = (request, word) => JSON.stringify(request.messages).includes(word);
export const isWarmUp = (request) => (request.options?.num_predict ?? request.max_tokens) === 1;
