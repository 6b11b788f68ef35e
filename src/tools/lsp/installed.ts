import { findProgram } from "../../base/process.ts";
import type { LanguageEntry } from "../../config/language-servers.ts";
import { programAt } from "../server-process.ts";

/** The command line of the first candidate that is installed. */
export function installed({ candidates }: LanguageEntry, folder: string): string[] | undefined {
  for (const [name = "", ...args] of candidates) {
    const program = findProgram(programAt(folder, name));
    if (program) return [program, ...args];
  }
  return undefined;
}
