// What the catalog and a person's choices settle about a model, whatever server holds it.
import { familyOf, findEntry } from "../config/catalog.ts";
import type { Effort } from "../config/choices.ts";
import { closestEffort } from "./client.ts";
import type { ModelChoice, ModelInfo } from "./types.ts";

/** `hasTools` is what the server says, where it has been asked. */
export function traitsOf(
  name: string,
  { provider, dialect }: Pick<ModelChoice, "provider" | "dialect">,
  hasTools = true,
): Pick<ModelInfo, "name" | "family" | "dialect" | "continues"> {
  const entry = findEntry(name);
  return {
    name,
    family: familyOf(name),
    dialect: dialect ?? entry?.dialect ?? (hasTools ? "native" : "text"),
    continues: provider === "ollama" && Boolean(entry?.continues),
  };
}

/** The model's thinking level that is closest to the one wanted, and the sampling that goes with it. */
export function conditionsFor(
  { name, efforts }: Pick<ModelInfo, "name" | "efforts">,
  wanted: Effort = "off",
): { effort: Effort | undefined; sampling: Record<string, number> } {
  const effort = closestEffort(wanted, efforts);
  const entry = findEntry(name);
  const thinks = effort !== undefined && effort !== "off";
  return { effort, sampling: (thinks ? entry?.thinkingSampling : undefined) ?? entry?.sampling ?? {} };
}
