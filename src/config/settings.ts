import { parse } from "smol-toml";
import * as z from "zod";
import { readText, writeAtomic } from "../base/files.ts";
import { runtimePath } from "./paths.ts";
import { agents } from "./schema/agents.ts";
import { core } from "./schema/core.ts";
import { extensions } from "./schema/extensions.ts";
import { guard } from "./schema/guard.ts";
import { routes } from "./schema/routes.ts";
import { runtime } from "./schema/runtime.ts";
import { readToml, toToml } from "./toml.ts";

const schema = z.strictObject({
  format: z.literal(1).optional(),
  ...core,
  ...runtime,
  ...guard,
  ...agents,
  ...extensions,
  ...routes,
});

export type Settings = z.output<typeof schema>;

/** The settings in force, later winning: the user's, a trusted project's, the environment, then `flags`. */
export function loadSettings(options: { folder?: string; flags?: Partial<Settings> } = {}): Settings {
  const given = Object.entries(options.flags ?? {}).filter(([, value]) => value !== undefined);
  return { ...readToml(runtimePath("settings.toml"), schema), ...Object.fromEntries(given) };
}

/** Changes top-level keys of the user's settings; undefined removes one. */
export function saveSettings(changes: Partial<Settings>): void {
  const path = runtimePath("settings.toml");
  writeAtomic(path, toToml({ format: 1, ...parse(readText(path) ?? ""), ...changes }));
}
