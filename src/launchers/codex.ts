import { dirname, join } from "node:path";
import * as z from "zod";
import { jsonEvents } from "../base/json.ts";
import { readToml, toToml } from "../config/toml.ts";
import { KEY_VARIABLE, PATIENCE_MS, reasoningEffort, v1Url, writeSetting, writeSystemPrompt } from "./home.ts";
import { npmInstaller } from "./npm.ts";
import type { Answer, Command, Job, Launcher } from "./types.ts";

interface CodexEvent {
  type: string;
  item?: { type: string; text?: string };
  error?: { message?: string };
}

const UNUSABLE = [
  "plugins",
  "remote_plugin",
  "apps",
  "daemon_auto_start",
  "daemon_updates",
  "multi_agent",
  "goals",
  "view_image",
];

function safety(job: Job): object {
  // An unattended run is inside satyrn's sandbox already, and sandboxes do not nest everywhere.
  if (job.request || job.mode === "full") return { sandbox_mode: "danger-full-access", approval_policy: "never" };
  const writes = job.mode === "auto";
  return { sandbox_mode: writes ? "workspace-write" : "read-only", approval_policy: "on-request" };
}

function configure(job: Job, own: object): void {
  // It saves the folders that the person has trusted in the same file.
  const kept = job.request
    ? {}
    : readToml(join(job.home, "config.toml"), z.object({ projects: z.unknown().optional() }));
  const local = {
    name: "local",
    base_url: v1Url(job),
    wire_api: "responses",
    env_key: KEY_VARIABLE,
    stream_idle_timeout_ms: PATIENCE_MS,
  };
  const settings = {
    model: job.model.name,
    model_provider: "local",
    model_context_window: job.model.context,
    model_auto_compact_token_limit: Math.floor(job.model.context * 0.8),
    model_reasoning_effort: reasoningEffort(job),
    tool_output_token_limit: Math.floor(job.model.context / 8),
    check_for_update_on_startup: false,
    web_search: "disabled",
    analytics: { enabled: false },
    feedback: { enabled: false },
    tools: { experimental_request_user_input: { enabled: false } },
    model_providers: { local },
  };
  writeSetting(job, "config.toml", toToml({ ...settings, ...safety(job), ...own, ...kept }));
}

/** Starts Codex or a fork of it. `own` are the settings in which they differ. */
export function codexCommand(job: Job, program: string[], homeVariable: string, own: object): Command {
  configure(job, own);
  const { request } = job;
  const carryOn = request?.followUp ? ["resume", "--last"] : [];
  const args = request
    ? ["exec", "--json", "--skip-git-repo-check", ...job.extra, ...carryOn, "--", request.prompt]
    : job.extra;
  return { argv: [...program, ...args], env: { [homeVariable]: job.home, [KEY_VARIABLE]: job.key } };
}

export function codexAnswer(stdout: string): Answer {
  const events = jsonEvents<CodexEvent>(stdout);
  return {
    text: events.findLast(({ item }) => item?.type === "agent_message")?.item?.text ?? "",
    error: events.findLast(({ type }) => type === "turn.failed")?.error?.message,
  };
}

export const codex: Launcher = {
  installer: npmInstaller("codex"),

  async command(job, installed) {
    const program = [process.execPath, join(installed, "node_modules/@openai/codex/bin/codex.js")];
    const features = Object.fromEntries(UNUSABLE.map((name) => [name, false]));
    const skills = { include_instructions: false, bundled: { enabled: false } };
    const model_instructions_file = writeSystemPrompt(job, "codex");
    const command = codexCommand(job, program, "CODEX_HOME", { features, skills, model_instructions_file });
    return { ...command, readable: [dirname(process.execPath)] };
  },

  answer: codexAnswer,
};
