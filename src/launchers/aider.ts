import { existsSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { SatyrnError } from "../base/errors.ts";
import { readText } from "../base/files.ts";
import { run } from "../base/process.ts";
import { findEntry } from "../config/catalog.ts";
import { configPath, findUp } from "../config/paths.ts";
import { listFiles } from "../workspace/search.ts";
import { longestReply, PATIENCE_MS, reasoningEffort, writeSetting } from "./home.ts";
import { installStep } from "./step.ts";
import type { Job, Launcher } from "./types.ts";

const REQUIREMENTS = configPath("agents", "aider", "requirements.txt");
const PYTHONS = [["python3"], ["python3.12"], ["python3.11"], ["python3.10"], ["python"], ["py", "-3.12"]];
const SWITCHED_OFF = [
  "check-update",
  "analytics",
  "show-model-warnings",
  "show-release-notes",
  "detect-urls",
  "gitignore",
  "auto-commits",
  "dirty-commits",
];
/** A project of this size is quicker to hand over whole than to find files in. */
const SMALL_PROJECT = { files: 8, bytes: 3000 };
const TEST_FILE = /(^|[/_.-])(tests?|spec)([/_.-]|$)/i;
const REPLIES = "replies.log";

async function findPython(): Promise<string[]> {
  const fits = "import sys, ensurepip; sys.exit(not (3, 10) <= sys.version_info < (3, 13))";
  for (const [file = "", ...args] of PYTHONS) {
    if ((await run(file, [...args, "-c", fits])).exitCode === 0) return [file, ...args];
  }
  throw new SatyrnError(
    "Aider needs Python 3.10, 3.11 or 3.12 with its venv module, and none is on PATH.",
    "Install one (on Debian or Ubuntu, python3-venv too), or choose another agent.",
  );
}

function pythonIn(folder: string): string {
  return join(folder, process.platform === "win32" ? "Scripts/python.exe" : "bin/python");
}

/** What its users would add to the chat, and whether Aider must find the rest through its repository map. */
async function chooseFiles({ request, folder }: Job): Promise<{ files: readonly string[]; map: boolean }> {
  if (!request) return { files: [], map: true };
  if (request.named.some((path) => !TEST_FILE.test(path))) return { files: request.named, map: false };
  const all = await listFiles(folder, { limit: SMALL_PROJECT.files + 1 });
  const bytes = all.reduce((total, path) => total + statSync(join(folder, path)).size, 0);
  const small = all.length <= SMALL_PROJECT.files && bytes <= SMALL_PROJECT.bytes;
  return small ? { files: [...new Set([...request.named, ...all])], map: false } : { files: request.named, map: true };
}

function modelOptions(job: Job): string[] {
  const { model, effort } = job;
  const provider = model.provider === "ollama" ? "ollama_chat" : "openai";
  const name = `${provider}/${model.name}`;
  const { temperature, ...sampling } = job.sampling;
  const think = effort && (findEntry(model.name)?.think[effort] ?? effort !== "off");
  const extra_params =
    model.provider === "ollama"
      ? { ...sampling, num_ctx: model.context, think }
      : { top_p: sampling.top_p, extra_body: { reasoning_effort: reasoningEffort(job) } };
  // Models that cannot drive tools cannot write search-and-replace blocks either.
  const edit_format = job.variant ?? (model.dialect === "text" ? "whole" : "diff");
  const settings = { name, edit_format, use_repo_map: true, use_temperature: temperature ?? false, extra_params };
  const limits = { max_input_tokens: model.context, max_output_tokens: longestReply(job) };
  const metadata = { [name]: { ...limits, litellm_provider: provider, mode: "chat" } };
  return [
    `--model=${name}`,
    `--model-settings-file=${writeSetting(job, "model-settings.yml", [settings])}`,
    `--model-metadata-file=${writeSetting(job, "model-metadata.json", metadata)}`,
    // Beyond this it would have the model summarise the chat, in a request of its own.
    `--max-chat-history-tokens=${Math.floor(model.context / 2)}`,
    `--timeout=${PATIENCE_MS / 1000}`,
  ];
}

function requestOptions({ request, readOnly, mode, home }: Job): string[] {
  if (!request) return readOnly ? ["--chat-mode=ask"] : mode === "full" ? ["--yes-always"] : [];
  rmSync(join(home, REPLIES), { force: true });
  return [
    "--yes-always",
    "--no-pretty",
    "--no-fancy-input",
    `--llm-history-file=${join(home, REPLIES)}`,
    ...(request.followUp ? ["--restore-chat-history"] : []),
    // A message that starts with / or ! would be one of its commands.
    `--message=${request.question || readOnly ? "/ask " : ""}${request.prompt.replace(/^[/!]/, " $&")}`,
  ];
}

export const aider: Launcher = {
  setsWindow: true,
  variants: ["whole", "diff"],
  litter: [".aider.tags.cache.v4"],

  installer: {
    pin: () => readText(REQUIREMENTS) ?? "",
    async install(folder, _progress, signal) {
      await installStep([...(await findPython()), "-m", "venv", "."], folder, signal);
      const pinned = ["--require-hashes", "--no-deps", "--only-binary=:all:", "-r", REQUIREMENTS];
      await installStep([pythonIn(folder), "-m", "pip", "install", "--no-cache-dir", ...pinned], folder, signal);
    },
  },

  async command(job, installed) {
    const { files, map } = await chooseFiles(job);
    // Told to say yes, it would make a repository where there is none.
    const git = map && findUp(job.folder, ".git") !== undefined;
    const history = join(job.home, "chat.md");
    if (job.request && !job.request.followUp && existsSync(history)) rmSync(history);
    const options = [
      ...modelOptions(job),
      ...SWITCHED_OFF.map((name) => `--no-${name}`),
      ...(git ? ["--map-tokens=1024", "--map-multiplier-no-files=1", "--map-refresh=files"] : ["--no-git"]),
      ...(job.verify ? [`--test-cmd=${job.verify}`, "--auto-test"] : []),
      `--chat-history-file=${history}`,
      `--input-history-file=${join(job.home, "input.txt")}`,
      ...requestOptions(job),
    ];
    const server: Record<string, string> =
      job.model.provider === "ollama"
        ? { OLLAMA_API_BASE: job.model.url }
        : { OPENAI_API_BASE: job.model.url, OPENAI_API_KEY: job.key };
    return {
      // Isolated, so that a project's own files cannot stand in for Aider's modules.
      argv: [
        pythonIn(installed),
        "-I",
        "-m",
        "aider",
        ...options,
        ...job.extra,
        ...files.map((path) => `--file=${path}`),
      ],
      // It has no setting for its own folder, and keeps it in the home folder.
      env: { ...server, HOME: job.home, USERPROFILE: job.home, LITELLM_LOCAL_MODEL_COST_MAP: "True" },
    };
  },

  answer(stdout, job) {
    const reply = readText(join(job.home, REPLIES))?.split(/^LLM RESPONSE .*\n/m) ?? [];
    const text = reply.length > 1 ? (reply.at(-1) ?? "").replace(/^ASSISTANT ?/gm, "").trim() : "";
    return text ? { text } : { text, error: stdout.trim().split("\n").slice(-4).join("\n") };
  },
};
