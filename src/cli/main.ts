import { CommanderError } from "commander";
import { codeOf, EXIT, messageOf, SatyrnError } from "../base/errors.ts";
import { buildProgram } from "./program.ts";

const SYSTEM_HINTS: Record<string, string> = {
  ENOSPC: "Free some disk space, or set SATYRN_HOME to a folder on a larger disk.",
  EROFS: "Make that folder writable, or set SATYRN_HOME to one that is.",
  EACCES: "Check the permissions of that path, or set SATYRN_HOME to a folder of your own.",
  EPERM: "Check the permissions of that path, or set SATYRN_HOME to a folder of your own.",
};

async function report(error: unknown, debug: boolean): Promise<number> {
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.done : EXIT.usage;
  if (error instanceof Error && error.name === "AbortError") return EXIT.interrupted;
  const { printable } = await import("../base/text.ts");
  const known = error instanceof SatyrnError;
  const hint = known ? error.hint : (SYSTEM_HINTS[codeOf(error) ?? ""] ?? "Run it again with --debug to see where.");
  process.stderr.write(printable(`error: ${messageOf(error)}\n${hint ? `${hint}\n` : ""}`));
  if (debug) process.stderr.write(`${printable((await import("node:util")).inspect(error))}\n`);
  return known ? error.exitCode : EXIT.failed;
}

/** People type `use 16 gb` and `--context 32 k` without quotes. */
function withUnitsJoined(args: string[]): string[] {
  const isUnit = (at: number) =>
    /^(use|--v?ram|--context)\n[\d.]+\n(gi?b?|k)$/i.test([args[at - 2], args[at - 1], args[at]].join("\n")) &&
    !args.slice(0, at).includes("--");
  return args.flatMap((arg, at) => (isUnit(at) ? [] : isUnit(at + 1) ? `${arg}${args[at + 1]}` : arg));
}

async function run(args: string[]): Promise<void> {
  const named = args[0] === "help" ? args[1] : args[0];
  const program = await buildProgram((name) => name === named);
  await program.parseAsync(withUnitsJoined(args), { from: "user" });
}

export async function main(argv: string[]): Promise<void> {
  // `satyrn models | head` closes the pipe early, which is no failure.
  process.stdout.on("error", (error) => {
    if (codeOf(error) !== "EPIPE") throw error;
  });
  const end = argv.includes("--") ? argv.indexOf("--") : argv.length;
  const debug = argv.slice(0, end).includes("--debug");
  const args = argv.filter((arg, index) => index >= 2 && (index >= end || arg !== "--debug"));
  try {
    if (args.length > 0) await run(args);
    else await (await import("./overview.ts")).overview(run);
  } catch (error) {
    process.exitCode = await report(error, debug);
  }
}
