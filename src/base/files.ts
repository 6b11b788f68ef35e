import { isUtf8 } from "node:buffer";
import { mkdirSync, readFileSync } from "node:fs";
import { dirname, isAbsolute, relative, sep } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { codeOf, SatyrnError } from "./errors.ts";

function readBytes(path: string): Buffer | undefined {
  try {
    return readFileSync(path);
  } catch (error) {
    if (["ENOENT", "ENOTDIR", "EISDIR"].includes(codeOf(error) ?? "")) return undefined;
    throw error;
  }
}

/** A text file without its BOM, or undefined when there is none. */
export function readText(path: string): string | undefined {
  const bytes = readBytes(path);
  return bytes && new TextDecoder().decode(bytes);
}

/** A file that a person wrote for satyrn, with LF line ends; a missing one is empty. It is refused rather than misread. */
export function readAuthored(path: string): string {
  const bytes = readBytes(path) ?? Buffer.alloc(0);
  const text = new TextDecoder().decode(bytes).replace(/\r\n?/g, "\n");
  if (isUtf8(bytes)) return text;
  const line = lineAt(text, text.indexOf("\ufffd"));
  throw new SatyrnError(`${path}:${line}: this is not UTF-8.`, "Save the file as UTF-8.");
}

/** The line, counted from 1, that holds an offset. */
export function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split("\n").length;
}

/** Replaces a file in one step, keeping its mode and any link to it, and creates its folder. */
export function writeAtomic(path: string, data: string | Buffer, options: { mode?: number } = {}): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileAtomic.sync(path, data, options);
}

/** Refuses what a later release stored, so that it is neither misread nor overwritten. */
export function checkFormat(path: string, found: unknown, known: number): void {
  if (typeof found === "number" && found > known) {
    throw new SatyrnError(`${path} has format ${found}, and this satyrn reads up to ${known}.`, "Upgrade satyrn.");
  }
}

/** A JSON record written by `writeRecord`, or undefined when there is none. */
export function readRecord<T extends object>(path: string, format = 1): T | undefined {
  const text = readText(path);
  if (text === undefined) return undefined;
  let stored: T & { format?: number };
  try {
    stored = JSON.parse(text);
  } catch (cause) {
    throw new SatyrnError(`${path} is damaged: it is not valid JSON.`, "Repair it or move it away.", { cause });
  }
  checkFormat(path, stored.format, format);
  delete stored.format;
  return stored;
}

export function writeRecord(path: string, record: object, options: { format?: number; mode?: number } = {}): void {
  writeAtomic(path, `${JSON.stringify({ format: options.format ?? 1, ...record }, null, 2)}\n`, { mode: options.mode });
}

/** Whether `path` is `folder` or lies under it, by name alone: resolve links first. */
export function isInside(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== ".." && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}
