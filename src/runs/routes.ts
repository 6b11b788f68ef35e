import { resolve } from "node:path";
import { SatyrnError, UsageError } from "../base/errors.ts";
import { readAuthored } from "../base/files.ts";
import { plural, suggest } from "../base/text.ts";
import type { ReviewerSettings, RouteSettings } from "../config/schema/routes.ts";
import type { Settings } from "../config/settings.ts";

export const DEFAULT_ROUTE = "default";
const DEFAULT_SECONDS = 3600;

export interface Reviewer {
  settings: Settings;
  /** Markdown. */
  rubric?: string;
}

/** A route of the settings, with all that it leaves out filled in. */
export interface Route {
  name: string;
  settings: Settings;
  seconds: number;
  verifiers: string[];
  reviewers: Reviewer[];
  approvals: number;
}

export interface RouteChoice {
  project: string;
  /** The settings in force, flags included. */
  settings: Settings;
  /** They win over the chosen route, and not over its fallbacks, which are there to be different. */
  flags: Partial<Settings> & { timeout?: number };
  /** On top of the route's own. */
  verify: readonly string[];
}

function over<T extends object>(base: T, changes: Partial<T>): T {
  return { ...base, ...Object.fromEntries(Object.entries(changes).filter(([, value]) => value !== undefined)) };
}

/** An address and a window belong to one provider, so they are not handed on to another. */
function steered(settings: Settings, changes: Partial<Settings>): Settings {
  const isElsewhere = changes.provider !== undefined && changes.provider !== settings.provider;
  return over(
    isElsewhere ? { ...settings, base_url: undefined, context: undefined, model: undefined } : settings,
    changes,
  );
}

/** One command that passes when all of these do. */
export function allOf(commands: readonly string[]): string | undefined {
  return commands.length > 1
    ? commands.map((command) => `(${command}${command.includes("#") ? "\n" : ""})`).join(" && ")
    : commands[0];
}

export function readRubric(path: string): string {
  const text = readAuthored(path).trim();
  if (!text)
    throw new SatyrnError(`The rubric ${path} is missing or empty.`, "Write in it what a reviewer should check.");
  return text;
}

function reviewerOf({ rubric, ...server }: ReviewerSettings, settings: Settings, project: string): Reviewer {
  return { settings: steered(settings, server), rubric: rubric && readRubric(resolve(project, rubric)) };
}

function described(name: string, { routes }: Settings): RouteSettings {
  const found = Object.hasOwn(routes, name) ? routes[name] : name === DEFAULT_ROUTE ? {} : undefined;
  if (found) return found;
  const names = Object.keys(routes);
  const hint =
    names.length > 0
      ? suggest(name, names)
      : `Add [routes.${name}] to the settings. A project's own need: satyrn trust`;
  throw new UsageError(`There is no route "${name}".`, hint);
}

/** A fallback must meet the standard of the `first` route, as well as its own. */
function routeOf(name: string, choice: RouteChoice, first?: Route): Route {
  const { verify = [], timeout, reviewers = [], approvals, fallbacks: _, ...agent } = described(name, choice.settings);
  const { timeout: given, ...flags } = choice.flags;
  const settings = over(steered(choice.settings, agent), first ? {} : flags);
  const named = [...new Set([...(first?.verifiers ?? choice.verify), ...verify])];
  const own = reviewers.map((reviewer) => reviewerOf(reviewer, settings, choice.project));
  if ((approvals ?? 0) > own.length) {
    const problem = `The route "${name}" wants ${plural(approvals ?? 0, "approval")} from ${plural(own.length, "reviewer")}.`;
    throw new SatyrnError(problem, "Add reviewers, or lower approvals.");
  }
  const jury =
    first && own.length === 0 ? first : { reviewers: own, approvals: approvals ?? Math.floor(own.length / 2) + 1 };
  return {
    name,
    settings,
    seconds: (first ? (timeout ?? given) : (given ?? timeout)) ?? DEFAULT_SECONDS,
    verifiers: named.length === 0 && settings.verify?.trim() ? [settings.verify] : named,
    reviewers: jury.reviewers,
    approvals: jury.approvals,
  };
}

/** The route of this name, then its fallbacks and theirs, each once. */
export function chainOf(name: string, choice: RouteChoice): [Route, ...Route[]] {
  const names = new Set([name]);
  for (const each of names)
    for (const fallback of described(each, choice.settings).fallbacks ?? []) names.add(fallback);
  const first = routeOf(name, choice);
  return [first, ...[...names].slice(1).map((fallback) => routeOf(fallback, choice, first))];
}

export function routeNames({ routes }: Settings): string[] {
  return [...new Set([DEFAULT_ROUTE, ...Object.keys(routes)])];
}
