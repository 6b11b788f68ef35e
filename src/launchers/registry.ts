import { UsageError } from "../base/errors.ts";
import { suggest } from "../base/text.ts";
import { loadSettings, type Settings } from "../config/settings.ts";
import { aider } from "./aider.ts";
import { codex } from "./codex.ts";
import { describedLauncher } from "./described.ts";
import { openInterpreter } from "./open-interpreter.ts";
import { opencode } from "./opencode.ts";
import { pi } from "./pi.ts";
import type { Launcher } from "./types.ts";

const OWN_AGENT = "satyrn";

const BUILT_IN: Record<string, Launcher> = { aider, pi, opencode, codex, "open-interpreter": openInterpreter };

/** An agent in the settings wins over a built-in one of its name. */
export function launcherOf(name: string, described: Settings["agents"]): Launcher {
  const own = Object.entries(described).map(([key, agent]) => [key, describedLauncher(key, agent)] as const);
  const launchers = new Map([...Object.entries(BUILT_IN), ...own]);
  const launcher = launchers.get(name);
  if (!launcher) throw new UsageError(`There is no agent "${name}".`, suggest(name, [OWN_AGENT, ...launchers.keys()]));
  return launcher;
}

/** Undefined for satyrn's own agent. */
export function findLauncher(name: string, described = loadSettings().agents): Launcher | undefined {
  return name === OWN_AGENT ? undefined : launcherOf(name, described);
}
