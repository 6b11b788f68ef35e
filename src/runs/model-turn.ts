import { withLock } from "../base/lock.ts";
import { runtimePath } from "../config/paths.ts";
import type { Settings } from "../config/settings.ts";
import type { Model } from "../model/types.ts";
import type { Host } from "./types.ts";

/**
 * Lends `work` a model. Runs take turns at Ollama, in any process: two that wanted different models would otherwise
 * load both, or push each other's out of memory at every request.
 */
export function withModel<T>(settings: Settings, host: Host, work: (model: Model) => Promise<T>): Promise<T> {
  const turn = async () => {
    const model = await host.openModel(settings);
    return work(model).finally(() => model.release());
  };
  return settings.provider === "ollama" ? withLock(runtimePath("runs", "model"), turn, host) : turn();
}
