import { type Command, InvalidArgumentError, Option } from "commander";
import { suggest } from "../base/text.ts";
import type { DialectName, Effort, Mode, Provider } from "../config/choices.ts";
import { DIALECTS, EFFORTS, MODES, PROVIDERS, parseTokens } from "../config/choices.ts";
import type { Settings } from "../config/settings.ts";

/** The flags that choose and steer an agent, shared by the commands that start one. */
export interface AgentFlags {
  model?: string;
  agent?: string;
  mode?: Mode;
  provider?: Provider;
  baseUrl?: string;
  context?: number;
  effort?: Effort;
  dialect?: DialectName;
  verify?: string;
  timeout?: number;
  trust?: boolean;
  json?: boolean;
}

export function windowArgument(text: string): number {
  const tokens = parseTokens(text);
  if (tokens === undefined || tokens < 512)
    throw new InvalidArgumentError("Give 512 tokens or more, such as 8192 or 32k.");
  return tokens;
}

export function positiveArgument(text: string): number {
  if (!(Number(text) > 0 && Number.isFinite(Number(text)))) throw new InvalidArgumentError("Give a number above 0.");
  return Number(text);
}

export function urlArgument(text: string): string {
  if (!/^https?:\/\//i.test(text) || !URL.canParse(text))
    throw new InvalidArgumentError("Give a URL such as http://localhost:11434.");
  return text;
}

export function choice(flags: string, description: string, choices: readonly string[]): Option {
  return new Option(flags, description).choices(choices).argParser((text) => {
    if (!choices.includes(text.toLowerCase())) throw new InvalidArgumentError(suggest(text, choices));
    return text.toLowerCase();
  });
}

const OPTIONS: Record<keyof AgentFlags, () => Option> = {
  model: () => new Option("-m, --model <name>", "the model to use"),
  agent: () =>
    new Option("--agent <name>", "satyrn, aider, pi, opencode, codex, open-interpreter, or one from the settings"),
  mode: () => choice("--mode <mode>", "what may be done without asking (default: auto)", MODES),
  provider: () => choice("--provider <name>", "the kind of server", PROVIDERS),
  baseUrl: () =>
    new Option("--base-url <url>", "another server: Ollama's root, or a URL that ends in /v1").argParser(urlArgument),
  context: () => new Option("--context <tokens>", "the window, such as 8192 or 32k").argParser(windowArgument),
  effort: () => choice("--effort <level>", "how much the model thinks", EFFORTS),
  dialect: () => choice("--dialect <name>", "tool calls, or fenced blocks", DIALECTS),
  verify: () => new Option("--verify <command>", "a command that must pass"),
  timeout: () => new Option("--timeout <seconds>", "stop after this long").argParser(positiveArgument),
  trust: () => new Option("--trust", "let this project's own settings count"),
  json: () => new Option("--json", "print JSON"),
};

export function addAgentFlags(command: Command, without: readonly (keyof AgentFlags)[] = []): Command {
  for (const [name, option] of Object.entries(OPTIONS)) {
    if (!without.includes(name as keyof AgentFlags)) command.addOption(option());
  }
  return command;
}

/** The flags that are also settings. */
export function flagSettings(flags: AgentFlags): Partial<Settings> {
  const { model, agent, mode, provider, context, effort, dialect, verify } = flags;
  return { model, agent, mode, provider, context, effort, dialect, verify, base_url: flags.baseUrl };
}
