import * as z from "zod";
import { estimateTokens } from "../base/text.ts";
import { findEntry } from "../config/catalog.ts";
import { configPath } from "../config/paths.ts";
import { readToml } from "../config/toml.ts";
import type { ModelInfo, ToolSpec } from "../model/types.ts";
import type { Prefix } from "./log.ts";
import type { Tool } from "./tool.ts";

const words = z.record(z.string(), z.string());
const wording = z.object({ native: z.string(), text: z.string() }).partial();
const labels = z.array(z.string());
const guide = z.object({
  system: z.string(),
  labels: z.object({ question: labels, fix: labels, edit: labels, rename: labels, delete: labels, shell: labels }),
  leads: z.record(
    z.enum([
      "kind",
      "files",
      "parts",
      "suspect",
      "cleared",
      "rename",
      "remove",
      "answer",
      "command",
      "create",
      "module",
      "change",
      "fix",
    ]),
    z.string(),
  ),
});

const schema = z.object({
  system: z.object({ default: wording }).catchall(wording),
  platform: words,
  window: z.object({ small_below: z.int(), small: z.string() }),
  other_tools: z.string(),
  guide,
});

let prompts: z.output<typeof schema> | undefined;

function wordingFor(family: string): z.output<typeof wording> & Omit<z.output<typeof schema>, "system"> {
  prompts ??= readToml(configPath("prompts.toml"), schema);
  return { ...prompts, ...prompts.system.default, ...prompts.system[family] };
}

export function guideWording() {
  const { leads, ...rest } = wordingFor("default").guide;
  return { ...leads, ...rest };
}

/** Whether the model is one that the catalog knows to be too small to find its own way. */
export function isGuided({ name, continues }: Pick<ModelInfo, "name" | "continues">): boolean {
  return continues && findEntry(name)?.dialect === "text";
}

let descriptions: Record<string, string> | undefined;

function toolCatalog(): Record<string, string> {
  descriptions ??= readToml(configPath("tools.toml"), words);
  return descriptions;
}

export function isBuiltIn(tool: string): boolean {
  return Object.hasOwn(toolCatalog(), tool);
}

function signature({ name, description, parameters }: ToolSpec): string {
  const fields = Object.keys(parameters.properties ?? {}).map((key) =>
    parameters.required?.includes(key) ? key : `${key}?`,
  );
  return `- ${name}(${fields.join(", ")}): ${description}`;
}

/** The system text and tools. They depend on the model and the operating system, never on the folder or the date. */
export function buildPrefix(model: Omit<ModelInfo, "provider" | "url" | "efforts">, tools: readonly Tool[]): Prefix {
  const { dialect, family, context } = model;
  const { platform, window, other_tools, guide, ...system } = wordingFor(family);
  const specs = tools
    .filter(({ listed }) => listed)
    .map(({ spec }) => ({ ...spec, description: toolCatalog()[spec.name] ?? spec.description }));
  const others = dialect === "text" ? specs.filter(({ name }) => !isBuiltIn(name)) : [];
  const lines = [
    (isGuided(model) ? guide.system : system[dialect])?.trim(),
    platform[process.platform],
    dialect === "native" && !isGuided(model) && context < window.small_below ? window.small : undefined,
    ...(others.length > 0 ? [other_tools, ...others.map(signature)] : []),
  ];
  return { dialect, system: lines.filter(Boolean).join("\n"), tools: specs };
}

/** What a model will be told, and about how many tokens that takes. */
export function describePrompt(model: Parameters<typeof buildPrefix>[0], tools: readonly Tool[]) {
  const { dialect, system, tools: specs } = buildPrefix(model, tools);
  const sent = dialect === "native" ? specs : [];
  return {
    dialect,
    system,
    tools: sent,
    tokens: estimateTokens(system + (sent.length > 0 ? JSON.stringify(sent) : "")),
  };
}
