import { readFileSync } from "node:fs";
import { Argument, Option } from "commander";
import { UsageError } from "../../base/errors.ts";
import { printable, suggest } from "../../base/text.ts";
import { configPath } from "../../config/paths.ts";
import { complete } from "../complete.ts";
import { examples, print } from "../output.ts";
import type { Define } from "../program.ts";

const SHELLS = ["bash", "zsh", "fish", "powershell"];

export const define: Define = (command) =>
  command
    .addArgument(new Argument("<shell>", "your shell").choices(SHELLS).argParser((text) => text.toLowerCase()))
    // The scripts call back with the word under the cursor, and the words before it after "--".
    .addOption(new Option("--word <typed>").hideHelp())
    .allowExcessArguments()
    .addHelpText(
      "after",
      examples(
        'eval "$(satyrn completion bash)"',
        "source <(satyrn completion zsh)",
        "satyrn completion fish > ~/.config/fish/completions/satyrn.fish",
        "satyrn completion powershell | Out-String | Invoke-Expression",
      ),
    )
    .action(async (shell: string, { word }: { word?: string }) => {
      if (!SHELLS.includes(shell))
        throw new UsageError(`There is no completion for "${shell}".`, suggest(shell, SHELLS));
      if (word === undefined) return print(readFileSync(configPath("completion", shell), "utf8").trimEnd());
      for (const [value, about] of await complete(command.args.slice(1), word)) {
        print(printable(`${value}\t${about.split("\n")[0]}`));
      }
    });
