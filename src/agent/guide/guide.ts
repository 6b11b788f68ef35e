import { findEntry } from "../../config/catalog.ts";
import type { ModelInfo } from "../../model/types.ts";

/** Whether the model is one that the catalog knows to be too small to find its own way. */
export function isGuided({ name, continues }: ModelInfo): boolean {
  return continues && findEntry(name)?.dialect === "text";
}
