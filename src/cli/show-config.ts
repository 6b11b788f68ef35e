import { describePrompt } from "../agent/prompts.ts";
import { silent } from "../base/progress.ts";
import { printable } from "../base/text.ts";
import { mcpEntries } from "../config/mcp-servers.ts";
import { runtimePath } from "../config/paths.ts";
import type { Settings } from "../config/settings.ts";
import { toToml } from "../config/toml.ts";
import { isTrusted } from "../config/trust.ts";
import { createGuard } from "../guard/guard.ts";
import { openSandbox } from "../guard/sandbox.ts";
import { addSecret, maskValues } from "../guard/secrets.ts";
import { storedKeys } from "../model/keys.ts";
import { traitsOf } from "../model/traits.ts";
import { settledWindow } from "../runtime/models/window.ts";
import { builtInTools } from "../tools/built-in.ts";
import { openCommands } from "../workspace/commands.ts";
import { ProjectFiles } from "../workspace/files.ts";
import { allTools, openExtensions } from "./extensions.ts";
import type { AgentFlags } from "./flags.ts";
import { note, print, printJson } from "./output.ts";

/** What the model would be told, as far as that is known without asking its server. */
async function promptFor(settings: Settings, folder: string, trusted: boolean) {
  const { model = "", context, mode } = settings;
  const [sandbox, files] = [openSandbox({ folder }), new ProjectFiles(folder)];
  const commands = openCommands({ folder, sandbox, outputFolder: runtimePath() });
  const guard = createGuard({ folder, mode, settings, sandbox });
  const facts = {
    ...traitsOf(model, settings),
    context: settledWindow(model, context)?.context ?? context ?? Number.POSITIVE_INFINITY,
  };
  const progress = { ...silent, note };
  const extensions = await openExtensions({
    folder,
    settings,
    trusted,
    window: facts.context,
    dialect: facts.dialect,
    guard,
    files,
    progress,
    dry: true,
  });
  await Promise.all(extensions.map((extension) => extension.close?.()));
  return describePrompt(facts, allTools(builtInTools(files, commands, guard), extensions));
}

export async function showConfig(folder: string, settings: Settings, { json, trust }: AgentFlags): Promise<void> {
  storedKeys().forEach(addSecret);
  const trusted = trust || isTrusted(folder);
  const servers = Object.entries(mcpEntries(folder, settings, trusted));
  const mcp = Object.fromEntries(servers.map(([name, { cwd: _, type: __, ...entry }]) => [name, entry]));
  const masked = maskValues({ ...settings, ...(servers.length > 0 && { mcp }) });
  const prompt = await promptFor(settings, folder, trusted);
  const file = runtimePath("settings.toml");
  if (json) {
    printJson({ file, settings: masked, prompt });
    return;
  }
  const sections = [
    `# The settings in force here. Your own are in ${file}`,
    toToml(masked).trim(),
    `# What ${settings.model ?? "a model"} is told in the ${prompt.dialect} dialect: about ${prompt.tokens} tokens`,
    prompt.system,
    prompt.tools.map((tool) => JSON.stringify(tool)).join("\n"),
    servers.some(([, { enabled }]) => enabled !== false) &&
      "# The MCP servers add to this. They were not started here: `satyrn mcp list` shows their tools.",
  ];
  print(printable(sections.filter(Boolean).join("\n\n")));
}
