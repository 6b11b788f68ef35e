import type { Settings } from "./settings.ts";

/** Whether the model runs on satyrn's own Ollama, and not on a server that the settings point at. */
export function isOwnServer(settings: Pick<Settings, "provider" | "base_url">): boolean {
  return settings.provider === "ollama" && !settings.base_url;
}
