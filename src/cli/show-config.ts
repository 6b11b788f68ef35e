import { describePrompt } from "../agent/prompts.ts";
import { printable } from "../base/text.ts";
import { familyOf, findEntry } from "../config/catalog.ts";
import { runtimePath } from "../config/paths.ts";
import type { Settings } from "../config/settings.ts";
import { toToml } from "../config/toml.ts";
import { openSandbox } from "../guard/sandbox.ts";
import { addSecret, maskValues } from "../guard/secrets.ts";
import { storedKeys } from "../model/keys.ts";
import { settledWindow } from "../runtime/models/window.ts";
import { builtInTools } from "../tools/built-in.ts";
import { openCommands } from "../workspace/commands.ts";
import { ProjectFiles } from "../workspace/files.ts";
import { print, printJson } from "./output.ts";

/** What the model would be told, as far as that is known without asking its server. */
function promptFor({ model = "", context, dialect }: Settings, folder: string) {
  const commands = openCommands({ folder, sandbox: openSandbox({ folder }), outputFolder: runtimePath() });
  const facts = {
    family: familyOf(model),
    dialect: dialect ?? findEntry(model)?.dialect ?? "native",
    context: settledWindow(model, context)?.context ?? context ?? Number.POSITIVE_INFINITY,
  };
  return describePrompt(facts, builtInTools(new ProjectFiles(folder), commands));
}

export function showConfig(folder: string, settings: Settings, json: boolean): void {
  storedKeys().forEach(addSecret);
  const masked = maskValues(settings);
  const prompt = promptFor(settings, folder);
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
  ];
  print(printable(sections.filter(Boolean).join("\n\n")));
}
