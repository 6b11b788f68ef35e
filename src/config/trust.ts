import { existsSync, realpathSync } from "node:fs";
import { resolve } from "node:path";
import { readRecord, writeRecord } from "../base/files.ts";
import { repositoryRoot, runtimePath } from "./paths.ts";

/** What the person has decided about one project. It is kept in .runtime, where the project cannot write it. */
interface Decisions {
  trusted?: boolean;
  /** The rules that "always allow" stored. */
  allow?: string[];
}

function projects(): Record<string, Decisions> {
  return readRecord<{ projects: Record<string, Decisions> }>(runtimePath("trust.json"))?.projects ?? {};
}

/** Trust covers one repository with its subfolders, or one folder outside any. */
export function projectOf(folder: string): string {
  return existsSync(folder) ? repositoryRoot(realpathSync(folder)) : resolve(folder);
}

function decide(folder: string, decisions: Decisions | undefined): void {
  writeRecord(runtimePath("trust.json"), { projects: { ...projects(), [projectOf(folder)]: decisions } });
}

function decisionsOn(folder: string): Decisions {
  return projects()[projectOf(folder)] ?? {};
}

export function isTrusted(folder: string): boolean {
  return decisionsOn(folder).trusted === true;
}

export function trust(folder: string): void {
  decide(folder, { ...decisionsOn(folder), trusted: true });
}

/** Records a "no", so that the question is not asked again. */
export function decline(folder: string): void {
  decide(folder, { ...decisionsOn(folder), trusted: false });
}

export function isDecided(folder: string): boolean {
  return decisionsOn(folder).trusted !== undefined;
}

/** Takes back trust and the stored rules. False when there were none. */
export function distrust(folder: string): boolean {
  const known = projectOf(folder) in projects();
  if (known) decide(folder, undefined);
  return known;
}

export function listProjects(): { folder: string; trusted: boolean; allow: string[] }[] {
  return Object.entries(projects()).map(([folder, { trusted = false, allow = [] }]) => ({ folder, trusted, allow }));
}

export function rememberedRules(folder: string): string[] {
  return decisionsOn(folder).allow ?? [];
}

export function rememberRules(folder: string, rules: readonly string[]): void {
  decide(folder, { ...decisionsOn(folder), allow: [...new Set([...rememberedRules(folder), ...rules])] });
}
