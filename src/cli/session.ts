import { AgentConversation } from "../agent/conversation.ts";
import { Log, listConversations, outputFolder, readLog } from "../agent/log.ts";
import type { Conversation, Person } from "../agent/types.ts";
import { SatyrnError } from "../base/errors.ts";
import { type Progress, silent } from "../base/progress.ts";
import type { McpEntries } from "../config/mcp-servers.ts";
import { loadSettings, type Settings } from "../config/settings.ts";
import { ownSkills } from "../config/skill-folders.ts";
import { isTrusted } from "../config/trust.ts";
import { createGuard } from "../guard/guard.ts";
import { openSandbox } from "../guard/sandbox.ts";
import { addSecret } from "../guard/secrets.ts";
import { connectModel } from "../model/connect.ts";
import { storedKeys } from "../model/keys.ts";
import type { Model } from "../model/types.ts";
import { builtInTools } from "../tools/built-in.ts";
import { openCheckpoints } from "../workspace/checkpoints/checkpoints.ts";
import { openCommands } from "../workspace/commands.ts";
import { ProjectFiles } from "../workspace/files.ts";
import { allTools, openExtensions } from "./extensions.ts";
import { type AgentFlags, flagSettings } from "./flags.ts";

export interface SessionOptions {
  folder: string;
  flags: AgentFlags;
  /** Laid over the settings that are loaded. */
  settings?: Partial<Settings>;
  /** An id, or "last" for the folder's newest conversation. */
  resume?: string;
  person?: Person;
  editorServers?: McpEntries;
  progress?: Progress;
  signal?: AbortSignal;
}

const isOwnServer = (settings: Settings) => settings.provider === "ollama" && !settings.base_url;

/** Where the settings say that the model is. For satyrn's own server, this starts it. */
export async function endpointOf(
  settings: Settings,
  progress: Progress = silent,
  signal?: AbortSignal,
): Promise<Parameters<typeof connectModel>[0]> {
  const { provider, model, context, dialect } = settings;
  if (!isOwnServer(settings)) return { provider, url: settings.base_url, name: model, context, dialect };
  const { localModel } = await import("../runtime/models/local.ts");
  return { provider, dialect, ...(await localModel({ model, context }, { progress, signal })) };
}

export async function openModel(settings: Settings, progress?: Progress, signal?: AbortSignal): Promise<Model> {
  const model = await connectModel(await endpointOf(settings, progress, signal), signal);
  // On satyrn's own server the model stays loaded for the next command.
  return isOwnServer(settings)
    ? {
        info: model.info,
        chat: (request) => model.chat(request),
        isLoaded: () => model.isLoaded(),
        release: async () => {},
      }
    : model;
}

function logFor(folder: string, resume: string | undefined): Log {
  if (resume === undefined) return new Log(folder);
  const id = resume === "last" ? listConversations(folder)[0]?.id : resume;
  if (!id) throw new SatyrnError("This folder has no conversation to continue.", "Leave out --continue to start one.");
  return new Log(folder, readLog(id));
}

/** Puts a conversation together from the settings in force in `folder`. */
export async function openSession(options: SessionOptions): Promise<Conversation> {
  const { folder, flags, person, editorServers, progress = silent, signal } = options;
  const settings = { ...loadSettings({ folder, flags: flagSettings(flags), trust: flags.trust }), ...options.settings };
  for (const key of storedKeys()) addSecret(key);
  const log = logFor(folder, options.resume);
  const model = await openModel(settings, progress, signal);
  const output = outputFolder(log.id);
  const readable = [...settings.sandbox.readable, ownSkills()];
  const sandbox = openSandbox({ folder, ...settings.sandbox, readable, permissions: settings.permissions });
  const guard = createGuard({ folder, mode: settings.mode, settings, sandbox, readable: [output, ownSkills()] });
  const files = new ProjectFiles(folder);
  const commands = openCommands({ folder, sandbox, outputFolder: output });
  const trusted = flags.trust || isTrusted(folder);
  const extensions = await openExtensions({
    folder,
    settings,
    trusted,
    window: model.info.context,
    dialect: model.info.dialect,
    editorServers,
    guard,
    files,
    person,
    progress,
    signal,
  });
  return new AgentConversation({
    log,
    model,
    files,
    commands,
    guard,
    person,
    checkpoints: openCheckpoints(folder),
    tools: allTools(builtInTools(files, commands, guard), extensions),
    extensions,
    effort: settings.effort,
    verify: settings.verify,
    revive: async (dead) =>
      dead === model || dead.info.name === model.info.name ? openModel(settings, progress) : dead,
    close: async () => sandbox.close(),
  });
}
