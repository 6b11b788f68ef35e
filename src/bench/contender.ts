import { UsageError } from "../base/errors.ts";
import { suggest } from "../base/text.ts";
import { DIALECTS } from "../config/choices.ts";
import type { Settings } from "../config/settings.ts";
import { findLauncher } from "../launchers/registry.ts";

/** An agent in a bench, such as `pi` or `satyrn:native`. */
export interface Contender {
  label: string;
  agent: string;
  variant?: string;
}

export function parseContender(label: string, settings: Settings): Contender {
  const [agent = "", ...rest] = label.split(":");
  const launcher = findLauncher(agent, settings.agents);
  if (rest.length === 0) return { label, agent };
  const variant = rest.join(":");
  const variants: readonly string[] = launcher ? (launcher.variants ?? []) : DIALECTS;
  if (variants.includes(variant)) return { label, agent, variant };
  const hint = variants.length > 0 ? suggest(variant, variants) : `Say only "${agent}".`;
  throw new UsageError(`${agent} has no variant "${variant}".`, hint);
}
