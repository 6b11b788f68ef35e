import {
  chmodSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";

export interface Entry {
  bytes: Buffer;
  mode: number;
}

/** Files by their relative path, with forward slashes. */
export type Tree = Map<string, Entry>;

/** What running or versioning a project leaves in it. */
const BY_PRODUCTS = new Set([".git", "__pycache__", ".pytest_cache", "node_modules", ".DS_Store"]);

export function isFolder(path: string): boolean {
  return existsSync(path) && statSync(path).isDirectory();
}

/** The plain files under `folder`. Links are left out, so that an agent's link never leads the judge elsewhere. */
export function listTree(folder: string, prefix = ""): string[] {
  return readdirSync(join(folder, prefix), { withFileTypes: true }).flatMap((entry) => {
    if (BY_PRODUCTS.has(entry.name)) return [];
    if (entry.isDirectory()) return listTree(folder, `${prefix}${entry.name}/`);
    return entry.isFile() ? [prefix + entry.name] : [];
  });
}

export function readEntry(folder: string, path: string): Entry {
  return { bytes: readFileSync(join(folder, path)), mode: lstatSync(join(folder, path)).mode & 0o777 };
}

/** The files of several folders laid over each other, later winning. A missing folder counts as empty. */
export function readTree(...folders: string[]): Tree {
  return new Map(
    folders.filter(isFolder).flatMap((folder) => listTree(folder).map((path) => [path, readEntry(folder, path)])),
  );
}

/** Writes files, replacing whatever is in their way. It runs outside the sandbox, so it never writes through a link. */
export function writeTree(folder: string, tree: Iterable<[string, Entry]>): void {
  mkdirSync(folder, { recursive: true });
  for (const [path, { bytes, mode }] of tree) {
    clearWay(folder, path);
    writeFileSync(join(folder, path), bytes, { flag: "wx" });
    chmodSync(join(folder, path), mode | 0o600);
  }
}

/** Removes what is at `path`, and makes each folder above it a real one. */
export function clearWay(folder: string, path: string): void {
  const parent = dirname(path);
  if (parent !== ".") makeFolder(folder, parent);
  rmSync(join(folder, path), { recursive: true, force: true });
}

function makeFolder(folder: string, path: string): void {
  if (dirname(path) !== ".") makeFolder(folder, dirname(path));
  if (lstatSync(join(folder, path), { throwIfNoEntry: false })?.isDirectory()) return;
  rmSync(join(folder, path), { force: true });
  mkdirSync(join(folder, path));
}

export function textOf(entry: Entry): string {
  return new TextDecoder().decode(entry.bytes).replaceAll("\r\n", "\n");
}
