import { Command } from "commander";
import { version } from "../../package.json";
import { COMMANDS } from "./table.ts";

/** What a file in commands/ exports: it adds its arguments, options, example and action. */
export type Define = (command: Command) => void;

/** The command line, with only the commands that `wanted` picks loaded in full. */
export async function buildProgram(wanted: (name: string) => boolean): Promise<Command> {
  const program = new Command("satyrn")
    .description("A private coding agent for your own machine. With no command, shows what is ready.")
    .version(version)
    .option("--debug", "show stack traces")
    .addHelpText("after", '\nExample:\n  satyrn setup\n  satyrn code -p "write fizzbuzz.py"')
    .enablePositionalOptions()
    .exitOverride();
  for (const [group, commands] of Object.entries(COMMANDS)) {
    for (const [name, summary] of Object.entries(commands)) {
      const command = program.command(name).description(summary).helpGroup(group);
      if (!wanted(name)) continue;
      const { define }: { define: Define } = await import(`./commands/${name}.ts`);
      define(command);
    }
  }
  // Set last, so that the commands do not inherit it.
  return program.showHelpAfterError('satyrn --help lists the commands. To give a request: satyrn code -p "..."');
}
