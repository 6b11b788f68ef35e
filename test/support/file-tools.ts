import { readFileSync } from "node:fs";
import { join } from "node:path";
import { SatyrnError } from "../../src/base/errors.ts";
import { createGuard } from "../../src/guard/guard.ts";
import { builtInTools } from "../../src/tools/built-in.ts";
import { ProjectFiles } from "../../src/workspace/files.ts";
import { scratch } from "./cli.ts";

const settings = { permissions: { deny: [], ask: [], allow: [] }, sandbox: {} };
const plainGuard = (folder) => createGuard({ folder, mode: "auto", settings });

/** A scratch project, and its file tools called as the loop calls them. */
export function project(contents = {}, guardFor = plainGuard) {
  const folder = scratch(contents);
  const files = new ProjectFiles(folder);
  const tools = builtInTools(files, undefined, guardFor(folder));
  const prepare = (name, args) => tools.find(({ spec }) => spec.name === name).prepare(args, {});
  async function call(name, args, budget = 2000) {
    try {
      return await (await prepare(name, args)).run({
        budget,
        ruling: { verdict: "allow" },
        signal: new AbortController().signal,
      });
    } catch (error) {
      if (!(error instanceof SatyrnError)) throw error;
      return { content: [error.message, error.hint].filter(Boolean).join("\n"), failed: true };
    }
  }
  const read = (path, encoding = "utf8") => readFileSync(join(folder, path), encoding);
  return { folder, files, prepare, call, read };
}
