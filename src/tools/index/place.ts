import { existsSync, realpathSync } from "node:fs";
import { dirname } from "node:path";
import { runtimePath } from "../../config/paths.ts";
import { hashOf } from "../../workspace/hash.ts";

/** The file for the index of `root`, a path without links. */
export const indexPath = (root: string) => runtimePath("index", `${hashOf(Buffer.from(root))}.sqlite`);

/** The nearest folder at or above `folder` that has an index. */
export function indexedRoot(folder: string): string | undefined {
  for (let root = realpathSync(folder); ; root = dirname(root)) {
    if (existsSync(indexPath(root))) return root;
    if (root === dirname(root)) return undefined;
  }
}
