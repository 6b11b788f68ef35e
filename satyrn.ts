#!/usr/bin/env node
import { loadProgram } from "./src/cli/load.ts";

/** Node ends when nothing is left to wait for. If the command has not finished by then, that is no success. */
function unfinished(): void {
  process.exitCode ||= 1;
}

process.on("beforeExit", unfinished);
void loadProgram(process.argv.slice(2))
  .main(process.argv)
  .then(() => process.off("beforeExit", unfinished));
