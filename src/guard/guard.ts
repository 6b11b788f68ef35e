import type { Mode } from "../config/choices.ts";
import type { Settings } from "../config/settings.ts";
import { rememberedRules, rememberRules } from "../config/trust.ts";
import { realPath, settingPaths } from "./paths.ts";
import { type Finding, Policy } from "./policy.ts";
import { Rules, withheldBy } from "./rules.ts";
import type { Sandbox } from "./sandbox.ts";
import type { Effect, Guard, Ruling } from "./types.ts";

export interface GuardOptions {
  folder: string;
  mode: Mode;
  settings: Pick<Settings, "permissions" | "sandbox">;
  sandbox: Sandbox;
  /** Folders of satyrn's own that the model may read, such as saved output. */
  readable?: readonly string[];
}

const MOST_REASONS = 3;

/** The strictest findings decide. */
function ruleOn(findings: readonly Finding[]): Omit<Ruling, "sandboxed"> {
  const verdict =
    (["deny", "ask"] as const).find((strict) => findings.some((found) => found.verdict === strict)) ?? "allow";
  const deciding = findings.filter((finding) => finding.verdict === verdict);
  const reasons = [...new Set(deciding.map(({ reason }) => reason))];
  const rules = deciding.map(({ remember }) => remember);
  const remember = rules.every((rule) => rule !== undefined) ? [...new Set(rules)] : [];
  return { verdict, reason: reasons.slice(0, MOST_REASONS).join("; ") || "it changes nothing", remember };
}

function partsOf(findings: readonly Finding[]): Ruling["parts"] {
  const byPart = new Map<string, Finding[]>();
  for (const finding of findings) {
    if (!finding.part) continue;
    const found = byPart.get(finding.part) ?? [];
    found.push(finding);
    byPart.set(finding.part, found);
  }
  return [...byPart].map(([text, found]) => {
    const { verdict, reason } = ruleOn(found);
    return { text, verdict, reason };
  });
}

export function createGuard({ settings, sandbox, readable = [], ...options }: GuardOptions): Guard {
  const folder = realPath(options.folder);
  const rules = new Rules();
  for (const verdict of ["deny", "ask", "allow"] as const) rules.add(verdict, settings.permissions[verdict]);
  rules.add("allow", rememberedRules(folder));
  const policy = new Policy(folder, options.mode, rules, settingPaths(folder, readable));
  const writable = settingPaths(folder, settings.sandbox.writable);
  const shown = settingPaths(folder, settings.sandbox.readable);
  const withheld = withheldBy(settings.permissions, [policy.root, folder]);

  async function whyUnconfined(retry: boolean): Promise<string | undefined> {
    if (retry || policy.mode === "full") return "it would run outside the sandbox";
    return (await sandbox.available()) ? undefined : `there is no sandbox: ${sandbox.whyNot}`;
  }

  async function judge(tool: string, effects: readonly Effect[]): Promise<Ruling> {
    // A rule that is only a tool's name holds for all that the tool does.
    const named = policy.byRule([tool], () => false);
    const found: Finding[][] = named && named.verdict !== "allow" ? [[named]] : [];
    let sandboxed = false;
    for (const effect of effects) {
      if (effect.kind === "command") {
        const retry = effect.outside ?? false;
        const [{ judgeCommand }, unconfined] = await Promise.all([import("./command.ts"), whyUnconfined(retry)]);
        const judged = judgeCommand(effect.command, policy, { unconfined, retry, writable, readable: shown, withheld });
        found.push(judged.findings);
        sandboxed = judged.sandboxed;
      } else if (effect.kind === "network") found.push([policy.network(tool, effect.url)]);
      else if (effect.kind === "opaque") found.push([policy.opaque(tool, effect.name)]);
      else found.push([policy.path(effect.kind, effect.path)]);
    }
    const findings = found.flat();
    const approved = findings.flatMap(({ shows }) => shows ?? []);
    return { ...ruleOn(findings), sandboxed, approved, readOnly: policy.changesNothing, parts: partsOf(findings) };
  }

  return {
    get mode() {
      return policy.mode;
    },
    set mode(mode) {
      policy.mode = mode;
    },
    judge,
    remember(texts) {
      rules.add("allow", texts);
      rememberRules(folder, texts);
    },
  };
}
