import { join } from "node:path";
import { findProgram } from "../base/process.ts";
import { runtimePath } from "./paths.ts";

/** Where `setup` puts bubblewrap on a system that has none. */
export const bubblewrapFolder = () => runtimePath("bubblewrap");

export function findBubblewrap(): string | undefined {
  return findProgram("bwrap") ?? findProgram(join(bubblewrapFolder(), "bin", "bwrap"));
}
