import { join } from "node:path";
import { jsonEvents } from "../base/json.ts";
import {
  attachedFiles,
  KEY_VARIABLE,
  longestReply,
  PATIENCE_MS,
  reasoningEffort,
  v1Url,
  writeSetting,
  writeSystemPrompt,
} from "./home.ts";
import { npmInstaller } from "./npm.ts";
import type { Job, Launcher } from "./types.ts";

interface OpenCodeEvent {
  type: string;
  part?: { text?: string };
  error?: { name?: string; data?: { message?: string } };
}

const SWITCHES = [
  "PURE",
  "DISABLE_AUTOUPDATE",
  "DISABLE_MODELS_FETCH",
  "DISABLE_LSP_DOWNLOAD",
  "DISABLE_DEFAULT_PLUGINS",
  "DISABLE_CLAUDE_CODE",
  "DISABLE_EXTERNAL_SKILLS",
];

/** A denied tool is also left out of the prompt. */
function permissions(job: Job): Record<string, string> {
  const unusable = { webfetch: "deny", websearch: "deny", task: "deny", todowrite: "deny", skill: "deny" };
  if (job.readOnly) return { ...unusable, edit: "deny", bash: "deny" };
  if (job.request || job.mode === "full") return unusable;
  return { ...unusable, edit: job.mode === "ask" ? "ask" : "allow", bash: "ask" };
}

function configuration(job: Job): object {
  const { name, context } = job.model;
  const model = {
    tool_call: true,
    temperature: true,
    reasoning: job.effort !== undefined,
    limit: { context, output: Math.floor(longestReply(job) / 2) },
    options: { reasoningEffort: reasoningEffort(job) },
  };
  const patience = { timeout: false, headerTimeout: false, chunkTimeout: PATIENCE_MS };
  const options = { baseURL: v1Url(job), apiKey: `{env:${KEY_VARIABLE}}`, ...patience };
  const { temperature, top_p } = job.sampling;
  return {
    $schema: "https://opencode.ai/config.json",
    model: `local/${name}`,
    small_model: `local/${name}`,
    enabled_providers: ["local"],
    autoupdate: false,
    share: "disabled",
    lsp: false,
    formatter: false,
    // Snapshots are what a person's /undo restores.
    snapshot: !job.request,
    provider: { local: { npm: "@ai-sdk/openai-compatible", options, models: { [name]: model } } },
    agent: {
      build: { prompt: `{file:${writeSystemPrompt(job, "opencode")}}`, temperature, top_p },
      title: { disable: true },
    },
    permission: permissions(job),
  };
}

function requestArguments(job: Job): string[] {
  const { request, extra } = job;
  if (!request) return [...extra];
  const files = attachedFiles(job).map((path) => `--file=${path}`);
  const carryOn = request.followUp ? ["--continue"] : [];
  return ["run", "--format", "json", "--auto", ...carryOn, ...files, ...extra];
}

export const opencode: Launcher = {
  installer: npmInstaller("opencode", "opencode-ai/postinstall.mjs"),

  async command(job, installed) {
    const folders = ["CONFIG", "DATA", "CACHE", "STATE"].map((kind) => [
      `XDG_${kind}_HOME`,
      join(job.home, kind.toLowerCase()),
    ]);
    return {
      argv: [join(installed, "node_modules/opencode-ai/bin/opencode.exe"), ...requestArguments(job)],
      // As an argument, a request with a space would be put in quotes, and a word that is a number would crash it.
      input: job.request?.prompt,
      env: {
        ...Object.fromEntries([...folders, ...SWITCHES.map((name) => [`OPENCODE_${name}`, "1"])]),
        OPENCODE_CONFIG: writeSetting(job, "opencode.json", configuration(job)),
        // With every switch off, it still tries to install a plugin package.
        npm_config_offline: "true",
        [KEY_VARIABLE]: job.key,
      },
    };
  },

  answer(stdout) {
    const events = jsonEvents<OpenCodeEvent>(stdout);
    const error = events.findLast(({ type }) => type === "error")?.error;
    const text = events.findLast(({ type }) => type === "text")?.part?.text ?? "";
    return { text, error: error?.data?.message ?? error?.name };
  },
};
