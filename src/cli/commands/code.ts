import { realpathSync, statSync } from "node:fs";
import { Option } from "commander";
import { UsageError } from "../../base/errors.ts";
import { type AgentFlags, addAgentFlags, flagSettings } from "../flags.ts";
import { examples } from "../output.ts";
import type { Define } from "../program.ts";

interface Flags extends AgentFlags {
  prompt?: string | true;
  continue?: boolean;
  resume?: string;
  warmOnly?: boolean;
}

function folderAt(path: string): string {
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) return realpathSync(path);
  throw new UsageError(
    `${path} is not a folder.`,
    /\s/.test(path)
      ? `To give a request, use -p: satyrn code -p "${path}"`
      : "Name the project's folder, or none for this one.",
  );
}

async function code(given: string | undefined, passThrough: string[], { prompt, ...options }: Flags): Promise<number> {
  const flags = { ...options, resume: options.continue ? "last" : options.resume };
  const home = options.resume && !given ? (await import("../../agent/log.ts")).folderOf(options.resume) : undefined;
  const folder = folderAt(given ?? home ?? ".");
  const request = prompt === true ? "" : prompt;
  const { loadSettings } = await import("../../config/settings.ts");
  const { agent } = loadSettings({ folder, flags: flagSettings(flags), trust: flags.trust });
  if (flags.warmOnly) {
    const conversation = await (await import("../session.ts")).openSession({ folder, flags });
    await conversation.warm("", { prefixOnly: true });
    await conversation.close();
    return 0;
  }
  if (agent !== "satyrn")
    return (await import("../launch.ts")).launch(folder, { ...flags, prompt: request }, passThrough);
  if (passThrough.length > 0) throw new UsageError("What follows -- is for another agent.", "Name one with --agent.");
  if (request !== undefined) return (await import("../unattended.ts")).runUnattended(folder, request, flags);
  return (await import("../converse.ts")).converse(folder, flags);
}

export const define: Define = (command) => {
  addAgentFlags(command.option("-p, --prompt [text]", "do one request unattended; piped text is added to it"))
    .usage("[folder] [options] [-- arguments for another agent]")
    .argument("[folder]", "the project (default: this folder)")
    .allowExcessArguments()
    .addOption(new Option("--continue", "go on with this folder's last conversation").conflicts("resume"))
    .option("--resume <id>", "go on with a conversation from `satyrn history`")
    .addOption(new Option("--warm-only").hideHelp())
    .addHelpText(
      "after",
      examples(
        "satyrn code",
        'satyrn code -p "fix the failing test" --verify "npm test"',
        'git diff | satyrn code -p "review this"',
      ),
    )
    .action(async (_folder, flags: Flags) => {
      const passThrough = process.argv.includes("--") ? process.argv.slice(process.argv.indexOf("--") + 1) : [];
      const [folder, extra] = command.args.slice(0, command.args.length - passThrough.length);
      if (extra !== undefined)
        throw new UsageError(
          `Unexpected argument "${extra}".`,
          'Put a request in quotes: satyrn code -p "write fizzbuzz.py"',
        );
      process.exitCode = await code(folder, passThrough, flags);
    });
};
