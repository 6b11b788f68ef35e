import { dirname, join } from "node:path";
import { readText } from "../../base/files.ts";

/** Whether Node takes a .js file in this folder for an ES module. */
export function isModuleFolder(folder: string): boolean {
  const manifest = readText(join(folder, "package.json"));
  if (manifest !== undefined) return /"type"\s*:\s*"module"/.test(manifest);
  return dirname(folder) !== folder && isModuleFolder(dirname(folder));
}
