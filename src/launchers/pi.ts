import { dirname, join } from "node:path";
import { UsageError } from "../base/errors.ts";
import { readText } from "../base/files.ts";
import { jsonEvents, parseObject } from "../base/json.ts";
import type { Progress } from "../base/progress.ts";
import { nodeAtLeast } from "../runtime/node.ts";
import { attachedFiles, KEY_VARIABLE, longestReply, v1Url, writeSetting, writeSystemPrompt } from "./home.ts";
import { npmInstaller } from "./npm.ts";
import type { Job, Launcher } from "./types.ts";

interface PiEvent {
  type: string;
  message?: { role: string; content: { type: string; text?: string }[]; stopReason?: string; errorMessage?: string };
}

const packages = npmInstaller("pi");
const findNode = (progress: Progress) => nodeAtLeast("22.19.0", progress);

function configure(job: Job): void {
  const { name, context } = job.model;
  const model = {
    id: name,
    contextWindow: context,
    maxTokens: longestReply(job),
    reasoning: job.effort !== undefined,
    thinkingLevelMap: { off: "none", max: "max" },
    // Left to itself, pi keeps 4,096 tokens in reserve, and so asks a small window for replies of one token.
    samplingParams: { ...job.sampling, ...(job.model.provider === "ollama" && { max_tokens: longestReply(job) }) },
  };
  const compat = {
    supportsReasoningEffort: true,
    // Ollama's templates give the developer role no place.
    supportsDeveloperRole: false,
    supportsStore: false,
    maxTokensField: job.model.provider === "openai" ? "max_completion_tokens" : "max_tokens",
  };
  const local = { baseUrl: v1Url(job), api: "openai-completions", apiKey: `$${KEY_VARIABLE}`, compat, models: [model] };
  writeSetting(job, "models.json", { providers: { local } });
  const quarter = Math.floor(context / 4);
  writeSetting(job, "settings.json", {
    // What the person chose in pi itself, such as a theme, stays.
    ...(job.request ? {} : parseObject<object>(readText(join(job.home, "settings.json")) ?? "")),
    defaultProvider: "local",
    defaultModel: name,
    defaultThinkingLevel: job.effort ?? "off",
    enableAnalytics: false,
    enableInstallTelemetry: false,
    cacheWarming: "off",
    httpIdleTimeoutMs: 0,
    compaction: { reserveTokens: Math.min(quarter, 16_384), keepRecentTokens: Math.min(quarter, 20_000) },
  });
  writeSystemPrompt(job, "pi");
}

function requestArguments(job: Job): string[] {
  const { request } = job;
  if (!request) return [];
  // pi takes any argument that starts with @ for a file.
  const words = [...attachedFiles(job).map((path) => `@${path}`), request.prompt.replace(/^@/, " @")];
  return ["--mode", "json", ...(request.followUp ? ["--continue"] : []), "--", ...words];
}

export const pi: Launcher = {
  installer: {
    pin: packages.pin,
    async install(folder, progress, signal) {
      await findNode(progress);
      await packages.install(folder, progress, signal);
    },
  },

  async command(job, installed, progress) {
    if (job.mode === "ask" && !job.request) {
      throw new UsageError("pi cannot ask before it acts.", "Choose --mode read-only or auto, or another agent.");
    }
    configure(job);
    const node = await findNode(progress);
    const entry = join(installed, "node_modules/@earendil-works/pi-coding-agent/dist/bundle/cli.js");
    const tools = job.readOnly ? ["--tools", "read,grep,find,ls"] : [];
    return {
      argv: [node, entry, ...tools, ...job.extra, ...requestArguments(job)],
      env: { PI_CODING_AGENT_DIR: job.home, PI_OFFLINE: "1", PI_SKIP_VERSION_CHECK: "1", [KEY_VARIABLE]: job.key },
      readable: [dirname(dirname(node))],
    };
  },

  answer(stdout) {
    const last = jsonEvents<PiEvent>(stdout).findLast(
      ({ type, message }) => type === "message_end" && message?.role === "assistant",
    )?.message;
    const text = (last?.content ?? []).map((part) => part.text ?? "").join("");
    return { text, error: last?.stopReason === "error" ? last.errorMessage : undefined };
  },
};
