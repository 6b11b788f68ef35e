import {
  accessSync,
  constants,
  existsSync,
  lstatSync,
  readFileSync,
  readlinkSync,
  type Stats,
  statSync,
  writeFileSync,
} from "node:fs";
import { relative, resolve, sep } from "node:path";
import { codeOf, SatyrnError } from "../base/errors.ts";
import { isInside, writeAtomic } from "../base/files.ts";
import { formatBytes } from "../base/text.ts";
import { expandHome } from "../guard/paths.ts";
import { isBinary, plainText } from "./edit/bytes.ts";
import { hashOf } from "./hash.ts";
import { notebookText } from "./notebook.ts";

/** The largest file that is loaded whole, and so the largest that can be changed. */
export const MAX_FILE_BYTES = 20_000_000;

/** A text file as it is on disk, and as models see it. */
export interface LoadedFile {
  bytes: Buffer;
  text: string;
  /** Whether `text` shows a notebook's cells. */
  cells: boolean;
}

export const isNotebook = (path: string) => path.toLowerCase().endsWith(".ipynb");

export function loaded(path: string, bytes: Buffer): LoadedFile {
  const text = plainText(bytes);
  const cells = isNotebook(path) ? notebookText(text) : undefined;
  return { bytes, text: cells ?? text, cells: cells !== undefined };
}

export function statOf(path: string): Stats | undefined {
  try {
    return statSync(path);
  } catch (error) {
    if (codeOf(error) === "ENOENT" || codeOf(error) === "ENOTDIR") return undefined;
    throw error;
  }
}

/** The project's files, and which of them the model has seen as they now are. */
export class ProjectFiles {
  readonly folder: string;
  /** From absolute path to a hash of the bytes that were seen. */
  readonly seen = new Map<string, string>();

  constructor(folder: string) {
    this.folder = folder;
  }

  resolve(path: string): string {
    const typed = expandHome(path);
    const literal = resolve(this.folder, typed);
    if (existsSync(literal)) return literal;
    // A name is typed with composed accents whichever way it is stored, and models leave space around it.
    const spellings = [typed.trim(), typed.normalize("NFC"), typed.normalize("NFD")];
    return spellings.map((name) => resolve(this.folder, name)).find(existsSync) ?? resolve(this.folder, typed.trim());
  }

  /** The name to show: with forward slashes from the project's folder, or absolute outside it. */
  relative(path: string): string {
    return isInside(this.folder, path) ? relative(this.folder, path).replaceAll(sep, "/") || "." : path;
  }

  /** Undefined when the file is missing. Throws when it is not a text file of a size to load. */
  load(path: string): LoadedFile | undefined {
    const stats = statOf(path);
    if (!stats) return undefined;
    const name = this.relative(path);
    if (!stats.isFile())
      throw new SatyrnError(`${name} is ${stats.isDirectory() ? "a folder" : "not a regular file"}.`);
    if (stats.size > MAX_FILE_BYTES) {
      throw new SatyrnError(
        `${name} is ${formatBytes(stats.size)}, over the limit of ${formatBytes(MAX_FILE_BYTES)}.`,
        "Use a command on it.",
      );
    }
    const bytes = readFileSync(path);
    this.requireText(path, bytes, stats.size);
    return loaded(path, bytes);
  }

  /** Throws unless a file that starts with `head` is text. */
  requireText(path: string, head: Buffer, size: number): void {
    const name = this.relative(path);
    if (/^(fffe|feff)/.test(head.toString("hex", 0, 2))) {
      throw new SatyrnError(`${name} is UTF-16, not UTF-8.`, "Use a command on it, such as iconv.");
    }
    if (isBinary(head)) throw new SatyrnError(`${name} is a binary file of ${formatBytes(size)}.`);
  }

  /** The file as models see it: with LF line ends and no BOM, and a notebook by its cells. */
  text(path: string): string | undefined {
    return this.load(path)?.text;
  }

  markSeen(path: string, bytes = this.bytes(path)): void {
    if (bytes) this.seen.set(path, hashOf(bytes));
  }

  /** Whether the model has seen the file, and it has not changed since. */
  isCurrent(path: string, bytes = this.bytes(path)): boolean {
    return bytes !== undefined && this.seen.get(path) === hashOf(bytes);
  }

  save(path: string, bytes: Buffer): void {
    const stats = statOf(path);
    if (!stats && lstatSync(path, { throwIfNoEntry: false })) {
      throw new SatyrnError(`${this.relative(path)} is a link to ${readlinkSync(path)}, which is missing.`);
    }
    // Replacing needs only the folder's permission, and would get past a file that was made read-only.
    if (stats) accessSync(path, constants.W_OK);
    // It would also part a file from its hard links.
    if (stats && stats.nlink > 1) writeFileSync(path, bytes);
    else writeAtomic(path, bytes);
  }

  private bytes(path: string): Buffer | undefined {
    const stats = statOf(path);
    return stats?.isFile() && stats.size <= MAX_FILE_BYTES ? readFileSync(path) : undefined;
  }
}
