import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { readText } from "../base/files.ts";
import { readPins, release } from "../config/pins.ts";
import { unpack } from "../runtime/archive.ts";
import { type Artifact, fetchArtifact, releaseArtifact } from "../runtime/artifact.ts";
import { codexAnswer, codexCommand } from "./codex.ts";
import { reasoningEffort, writeSetting, writeSystemPrompt } from "./home.ts";
import type { Job, Launcher } from "./types.ts";

const NAME = "open-interpreter";

function artifact(): Artifact {
  const pinned = readPins(z.object({ [NAME]: release }))[NAME];
  const file = releaseArtifact(pinned, undefined);
  return { ...file, urls: [`${pinned.url}/rust-v${pinned.version}/${file.name}`] };
}

/** The program, whether or not the archive wraps everything in one folder. */
function programIn(folder: string): string {
  const program = process.platform === "win32" ? "bin/interpreter.exe" : "bin/interpreter";
  const wrapped = readdirSync(folder).map((name) => join(folder, name, program));
  return wrapped.find(existsSync) ?? join(folder, program);
}

/** Without an entry, it sends its long prompt, and names a patch tool that it does not register. */
function catalogEntry(job: Job): object {
  const { name, context } = job.model;
  const effort = reasoningEffort(job);
  return {
    slug: name,
    display_name: name,
    description: name,
    model_messages: { instructions_template: readText(writeSystemPrompt(job, NAME)) },
    context_window: context,
    max_context_window: context,
    auto_compact_token_limit: Math.floor(context * 0.8),
    truncation_policy: { mode: "tokens", limit: Math.floor(context / 8) },
    apply_patch_tool_type: null,
    supported_reasoning_levels: effort ? [{ effort, description: effort }] : [],
    default_reasoning_level: effort,
    visibility: "list",
    supported_in_api: true,
    priority: 1,
    shell_type: "unified_exec",
    input_modalities: ["text"],
    experimental_supported_tools: [],
    support_verbosity: false,
    supports_reasoning_summaries: false,
    supports_parallel_tool_calls: false,
  };
}

/** A fork of Codex. */
export const openInterpreter: Launcher = {
  installer: {
    pin: () => artifact().sha256,
    async install(folder, progress, signal) {
      progress.note("satyrn's launcher has never been tried with the real Open Interpreter.");
      await unpack(await fetchArtifact(artifact(), { progress, signal }), folder, { progress, signal });
    },
  },

  async command(job, installed) {
    return codexCommand(job, [programIn(installed)], "INTERPRETER_HOME", {
      model_catalog_json: writeSetting(job, "catalog.json", { models: [catalogEntry(job)] }),
      suppress_unstable_features_warning: true,
      include_apps_instructions: false,
      include_collaboration_mode_instructions: false,
      skills: { include_instructions: false },
      features: { multi_agent: false, goals: false, view_image: false },
    });
  },

  answer: codexAnswer,
};
