// What run, runs and task share: their flags, and the wiring of a project to the work.
import { existsSync, realpathSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { type Command, InvalidArgumentError } from "commander";
import { UsageError } from "../base/errors.ts";
import { findUp } from "../config/paths.ts";
import { loadSettings } from "../config/settings.ts";
import { isTrusted } from "../config/trust.ts";
import type { Workshop } from "../runs/judge.ts";
import type { RouteChoice } from "../runs/routes.ts";
import { RunStore } from "../runs/store.ts";
import type { Limits } from "../runs/types.ts";
import { hasUncommitted } from "../workspace/worktree/git.ts";
import type { Site } from "../workspace/worktree/worktree.ts";
import { type AgentFlags, flagSettings } from "./flags.ts";
import { interruption } from "./interrupt.ts";
import { note } from "./output.ts";
import { terminalProgress } from "./progress.ts";
import { noteUntrusted } from "./untrusted.ts";

export interface OrderFlags {
  verify?: string[];
  route?: string;
  path?: string[];
  maxFiles?: number;
  allowTestChanges?: boolean;
}

export type WorkFlags = Omit<AgentFlags, "verify"> & Pick<OrderFlags, "verify" | "route">;

const LONGEST_TEXT = 30_000;

export function textArgument(text: string): string {
  if (!text.trim()) throw new InvalidArgumentError("It is empty.");
  if (text.length > LONGEST_TEXT)
    throw new UsageError(
      `That text is over ${LONGEST_TEXT} characters.`,
      "Put it in a file of the project, and name that.",
    );
  return text.replace(/\r\n?/g, "\n").trim();
}

export const textsArgument = (text: string, earlier: string[] = []) => [...earlier, textArgument(text)];

export function wholeArgument(text: string): number {
  if (!/^#?[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError("Give a whole number above 0.");
  return Number(text.replace("#", ""));
}

export function addOrderFlags(command: Command): Command {
  return command
    .option("--verify <command>", "a command that must pass; repeatable", textsArgument)
    .option("--route <name>", "a route from the settings")
    .option("--path <glob>", "only this may change; repeatable", textsArgument)
    .option("--max-files <count>", "the most files that may change", wholeArgument)
    .option("--allow-test-changes", "existing tests may be rewritten or deleted");
}

export function limitsOf({ path, maxFiles, allowTestChanges }: OrderFlags, old: Limits = {}): Limits {
  return {
    paths: path ?? old.paths,
    maxFiles: maxFiles ?? old.maxFiles,
    allowTestChanges: allowTestChanges ?? old.allowTestChanges,
  };
}

/** A request's first line, short enough for a commit's subject. */
export function titleOf(text: string): string {
  const letters = [...(text.split("\n")[0] ?? "").trim()];
  return letters.length > 72 ? `${letters.slice(0, 71).join("")}…` : letters.join("");
}

export function findSite(): Site | undefined {
  const here = realpathSync(".");
  const project = findUp(here, ".git");
  return project ? { project, folder: relative(project, here).replaceAll(sep, "/") || "." } : undefined;
}

export function requireSite(): Site {
  const site = findSite();
  if (site) return site;
  throw new UsageError(
    "This folder is in no git repository, and the work comes back as branches.",
    "Go to the project, or run: git init && git add -A && git commit",
  );
}

export async function noteUncommitted(project: string): Promise<void> {
  if (await hasUncommitted(project))
    note("Your uncommitted changes are left out: the work starts from the last commit.");
}

export function chooseRoutes(site: Site, flags: WorkFlags): RouteChoice {
  const place = join(site.project, site.folder);
  const folder = existsSync(place) ? place : site.project;
  const given = flagSettings({ ...flags, verify: undefined });
  if (!flags.trust) noteUntrusted(folder);
  const settings = loadSettings({ folder, flags: given, trust: flags.trust });
  return { project: site.project, settings, flags: { ...given, timeout: flags.timeout }, verify: flags.verify ?? [] };
}

export async function openWorkshop(project: string, flags: WorkFlags): Promise<Workshop> {
  const [progress, signal] = [terminalProgress(), interruption()];
  return {
    runs: await RunStore.open(),
    trusted: Boolean(flags.trust) || isTrusted(project),
    progress,
    signal,
    openModel: async (settings) => (await import("./session.ts")).openModel(settings, progress, signal),
  };
}
