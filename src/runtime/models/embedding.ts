import { type CatalogEntry, catalog } from "../../config/catalog.ts";
import { UnreachableError } from "../artifact.ts";
import { ollamaVersion } from "./here.ts";
import { obstacleTo } from "./needs.ts";
import { isReady } from "./provision.ts";
import { type PullOptions, pullModel } from "./pull.ts";

/** The catalog's embedding models, the best first. */
export const embeddingEntries = (): CatalogEntry[] => catalog().filter(({ embedding }) => embedding);

export function installedEmbedder(): string | undefined {
  return embeddingEntries().find(({ name }) => isReady(name))?.name;
}

/** Installs `best`, or with its source out of reach, one that is built from its publisher's files. Returns its name. */
export async function pullEmbedder(best: CatalogEntry, options: PullOptions): Promise<string> {
  try {
    await pullModel(best.name, options);
    return best.name;
  } catch (error) {
    const next = embeddingEntries().find((entry) => entry.convert && !obstacleTo(entry, ollamaVersion(), false));
    if (!(error instanceof UnreachableError) || !next) throw error;
    options.progress?.note(`${error.message}\nFalling back to ${next.name}, which does not need the Ollama library.`);
    await pullModel(next.name, options);
    return next.name;
  }
}
