import { spawn } from "node:child_process";
import { closeSync, openSync } from "node:fs";
import { entryPoint, runtimePath } from "../config/paths.ts";
import { loadSettings } from "../config/settings.ts";
import { findInstalled } from "../runtime/models/store.ts";
import { defaultModel } from "../runtime/models/window.ts";
import { serverHome } from "../runtime/server-env.ts";

/** Has the default model load and read the agent's prompt in the background. Returns its name, if there is one. */
export function warmInBackground(): string | undefined {
  const model = defaultModel();
  const { provider, base_url } = loadSettings();
  if (!model || provider !== "ollama" || base_url || !findInstalled(model.name)) return undefined;
  const log = openSync(runtimePath("server", "warm.log"), "w");
  spawn(process.execPath, [entryPoint, "code", serverHome(), "--warm-only"], {
    detached: true,
    windowsHide: true,
    stdio: ["ignore", log, log],
  }).unref();
  closeSync(log);
  return model.name;
}
