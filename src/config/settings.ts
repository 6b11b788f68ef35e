import { realpathSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import * as z from "zod";
import { SatyrnError } from "../base/errors.ts";
import { checkFormat, readText, writeAtomic } from "../base/files.ts";
import { env } from "./env.ts";
import { explainIssue, valueAt } from "./mistakes.ts";
import { repositoryRoot, runtimePath } from "./paths.ts";
import { agents } from "./schema/agents.ts";
import { core } from "./schema/core.ts";
import { extensions } from "./schema/extensions.ts";
import { guard } from "./schema/guard.ts";
import { lookup } from "./schema/lookup.ts";
import { routes } from "./schema/routes.ts";
import { runtime } from "./schema/runtime.ts";
import { projectSkillFolders } from "./skill-folders.ts";
import { isTable, mistakeIn, openToml, type Table, type TomlFile, UNCOMPILED, withKey } from "./toml.ts";
import { isTrusted } from "./trust.ts";

const FORMAT = 1;

const schema = z.strictObject({
  format: z.literal(FORMAT).optional(),
  ...core,
  ...runtime,
  ...guard,
  ...agents,
  ...extensions,
  ...lookup,
  ...routes,
});

export type Settings = z.output<typeof schema>;

/** The tables whose lists add up across files, so that a later file cannot drop a deny rule. */
const ADDITIVE = ["permissions", "sandbox", "hooks"];

/** The files of this name from the repository's root down to `folder`. */
export function projectFiles(folder: string, names: readonly string[]): string[] {
  const real = realpathSync(folder);
  const above = real === repositoryRoot(real) ? [] : projectFiles(dirname(real), names);
  return [...above, ...names.map((name) => join(real, name)).filter(isFile)];
}

function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

function projectSettings(folder: string): TomlFile[] {
  return projectFiles(folder, [".satyrn/settings.toml", ".satyrn/settings.local.toml"]).map(openToml);
}

/** All that an untrusted project may do is to make the rules stricter. */
function stricterOnly(file: TomlFile): TomlFile {
  if (!isTable(file.table.permissions)) return { ...file, table: {} };
  const { allow: _, ...permissions } = file.table.permissions;
  return { ...file, table: { permissions } };
}

/** A file may hold half of a table that another completes, so what it lacks is no mistake yet. */
function check(file: TomlFile): void {
  checkFormat(file.path, file.table.format, FORMAT);
  if (Object.keys(file.table).length === 0) return;
  const issues = schema.safeParse(file.table, UNCOMPILED).error?.issues.filter(({ path }) => holds(file, path));
  if (issues?.length) throw mistakeIn(file, schema, issues);
}

function holds(file: TomlFile, keys: readonly PropertyKey[]): boolean {
  return valueAt(file.table, keys) !== undefined;
}

function merge(earlier: Table, later: Table, additive = false): Table {
  const merged = new Map(Object.entries(earlier));
  for (const [key, value] of Object.entries(later)) {
    const old = merged.get(key);
    const adds = additive || ADDITIVE.includes(key);
    if (isTable(old) && isTable(value)) merged.set(key, merge(old, value, adds));
    else if (adds && Array.isArray(old) && Array.isArray(value)) merged.set(key, [...old, ...value]);
    else if (value !== undefined) merged.set(key, value);
  }
  return Object.fromEntries(merged);
}

function fromEnvironment(): Table {
  const table: Table = {};
  for (const key of [...Object.keys(core), "port"]) {
    const name = `SATYRN_${key.toUpperCase()}`;
    const text = env[name]?.trim();
    if (!text) continue;
    table[key] = key === "port" && /^\d+$/.test(text) ? Number(text) : text;
    const { error } = schema.safeParse(table, UNCOMPILED);
    if (!error) continue;
    const { message, hint } = explainIssue(schema, table, error.issues);
    throw new SatyrnError(`${name}: ${message}`, hint);
  }
  return table;
}

/**
 * The settings in force, later winning: the user's, a trusted project's, the environment, then `flags`.
 * `trust` counts the project as trusted for this once.
 */
export function loadSettings(options: { folder?: string; flags?: Partial<Settings>; trust?: boolean } = {}): Settings {
  const { folder, flags = {} } = options;
  const files = [openToml(runtimePath("settings.toml"))];
  if (folder) {
    const trusted = options.trust || isTrusted(folder);
    files.push(...projectSettings(folder).map((file) => (trusted ? file : stricterOnly(file))));
  }
  files.forEach(check);
  const layers = [...files.map(({ table }) => table), fromEnvironment(), flags];
  const merged = layers.reduce<Table>((all, layer) => merge(all, layer), {});
  const result = schema.safeParse(merged, UNCOMPILED);
  if (result.success) return result.data;
  const { keys, message, hint } = explainIssue(schema, merged, result.error.issues);
  const file = files.findLast((file) => keys.length > 1 && holds(file, keys.slice(0, -1)));
  throw file ? mistakeIn(file, schema, result.error.issues) : new SatyrnError(message, hint);
}

/** The project's files that are ignored, wholly or in part, for want of trust. */
export function untrustedFiles(folder: string): string[] {
  if (isTrusted(folder)) return [];
  const loosens = ({ table }: TomlFile) =>
    Object.keys(table).some((key) => key !== "format" && key !== "permissions") ||
    valueAt(table, ["permissions", "allow", 0]) !== undefined;
  const settings = projectSettings(folder).filter(loosens);
  return [...settings.map(({ path }) => path), ...projectFiles(folder, [".mcp.json"]), ...projectSkillFolders(folder)];
}

/** Changes top-level keys of the user's settings, and keeps their comments; undefined removes a key. */
export function saveSettings(changes: Partial<Pick<Settings, keyof typeof core | "port">>): void {
  const { path, text, table } = openToml(runtimePath("settings.toml"));
  checkFormat(path, table.format, FORMAT);
  const entries = Object.entries({ format: FORMAT, ...changes });
  const edited = entries.reduce((so, [key, value]) => withKey(so, key, value), text);
  writeAtomic(path, readText(path)?.includes("\r\n") ? edited.replaceAll("\n", "\r\n") : edited);
}
