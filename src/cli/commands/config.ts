import { text } from "node:stream/consumers";
import { UsageError } from "../../base/errors.ts";
import { printable, suggest } from "../../base/text.ts";
import { PROVIDERS } from "../../config/choices.ts";
import { loadSettings, type Settings, untrustedFiles } from "../../config/settings.ts";
import { askSecret, hasTerminal } from "../ask.ts";
import { type AgentFlags, addAgentFlags, flagSettings, urlArgument } from "../flags.ts";
import { examples, note, print } from "../output.ts";
import type { Define } from "../program.ts";

function settingsHere(flags: AgentFlags): Settings {
  const folder = process.cwd();
  const settings = loadSettings({ folder, flags: flagSettings(flags), trust: flags.trust });
  const ignored = flags.trust ? [] : untrustedFiles(folder);
  if (ignored.length > 0)
    note(`Until you run \`satyrn trust\`, only deny and ask rules count from: ${ignored.join(", ")}`);
  return settings;
}

async function key(name: string, { baseUrl, remove }: { baseUrl?: string; remove?: boolean }): Promise<void> {
  const provider = PROVIDERS.find((known) => known === name.toLowerCase());
  if (!provider) throw new UsageError(`There is no provider "${name}".`, suggest(name, PROVIDERS));
  const { removeKey, storeKey } = await import("../../model/keys.ts");
  const whose = printable(baseUrl ? `${provider} at ${new URL(baseUrl).origin}` : provider);
  if (remove) {
    print(removeKey(provider, baseUrl) ? `Removed the key for ${whose}.` : `No key is stored for ${whose}.`);
    return;
  }
  if (process.stdin.isTTY && !hasTerminal())
    throw new UsageError("There is no terminal to ask on.", "Pipe the key in.");
  storeKey(provider, hasTerminal() ? await askSecret(`The key for ${whose}`) : await text(process.stdin), baseUrl);
  print(`Stored the key for ${whose}.`);
}

export const define: Define = (command) => {
  command.addHelpText(
    "after",
    examples("satyrn config show", "satyrn config explain 'git push'", "satyrn config key openai"),
  );

  addAgentFlags(command.command("show"), ["timeout"])
    .description("print the settings in force here, and what the model is told")
    .addHelpText("after", examples("satyrn config show", "satyrn config show --dialect text --json"))
    .action(async (flags: AgentFlags) => {
      const { showConfig } = await import("../show-config.ts");
      await showConfig(process.cwd(), settingsHere(flags), flags);
    });

  addAgentFlags(command.command("explain"), [
    "model",
    "agent",
    "provider",
    "baseUrl",
    "context",
    "effort",
    "dialect",
    "verify",
    "timeout",
  ])
    .description("give the guard's ruling on a command, and run nothing")
    .argument("<command>", "the whole command line, in quotes")
    .addHelpText("after", examples("satyrn config explain 'git push'", "satyrn config explain --mode ask 'ls | wc -l'"))
    .action(async (line: string, flags: AgentFlags) => {
      const { explain } = await import("../explain.ts");
      await explain(line, process.cwd(), settingsHere(flags), flags.json ?? false);
    });

  command
    .command("key")
    .description("store an API key, typed unseen or piped in")
    .argument("<provider>", PROVIDERS.join(", "))
    .option("--base-url <url>", "keep it for this server only", urlArgument)
    .option("--remove", "forget it")
    .addHelpText(
      "after",
      examples(
        "satyrn config key anthropic",
        "satyrn config key openai --base-url https://llm.example.com/v1 < key.txt",
      ),
    )
    .action(key);
};
