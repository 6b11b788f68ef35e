// What the launchers share in setting an agent up for a job.
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readText } from "../base/files.ts";
import { configPath } from "../config/paths.ts";
import type { Job } from "./types.ts";

/** The variable that holds the server's key, so that it is never written to a file. */
export const KEY_VARIABLE = "SATYRN_MODEL_KEY";

/** A day, for an agent whose wait for a reply cannot be turned off. */
export const PATIENCE_MS = 86_400_000;

/** Writes a file of the agent's settings, as JSON unless it is text. An earlier run may have left a link there. */
export function writeSetting(job: Job, name: string, content: string | object): string {
  const path = join(job.home, name);
  rmSync(path, { force: true, recursive: true });
  writeFileSync(path, typeof content === "string" ? content : JSON.stringify(content, null, 2), { flag: "wx" });
  return path;
}

export function writeSystemPrompt(job: Job, agent: string): string {
  return writeSetting(job, "SYSTEM.md", readText(configPath("agents", agent, "system.md")) ?? "");
}

/** The server's OpenAI-style address. */
export function v1Url({ model }: Job): string {
  return model.provider === "ollama" ? `${model.url.replace(/\/$/, "")}/v1` : model.url;
}

/** The thinking level as /v1 spells it. */
export function reasoningEffort({ effort }: Job): string | undefined {
  return effort === "off" ? "none" : effort;
}

export function longestReply({ model }: Job): number {
  return Math.min(8192, Math.floor(model.context / 2));
}

/** The files that go with a request. A follow-up has them already. */
export function attachedFiles({ request, folder }: Job): string[] {
  return request && !request.followUp ? request.named.filter((path) => existsSync(join(folder, path))) : [];
}
