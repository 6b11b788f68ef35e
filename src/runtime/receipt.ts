import { lstatSync, readdirSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { readRecord, writeRecord } from "../base/files.ts";
import type { Artifact } from "./download.ts";
import { hashFile } from "./hash.ts";
import type { Job } from "./job.ts";

const RECEIPT = "satyrn-receipt.json";

/** Where an installed folder came from: an archive, or a conda package. */
export type Origin = { artifact: Artifact; strip?: number } | { conda: string };

/** Written last, inside an installed folder: without one the folder is unfinished. */
export interface Receipt {
  origin: Origin;
  /** Each file's SHA-256, or `-> target` for a link. */
  files: Record<string, string>;
}

/** A damaged receipt counts as none, since installing again writes a new one. */
export function readReceipt(folder: string): Receipt | undefined {
  try {
    return readRecord<Receipt>(join(folder, RECEIPT));
  } catch (error) {
    if (error instanceof Error && error.cause instanceof SyntaxError) return undefined;
    throw error;
  }
}

function* filesUnder(folder: string, prefix = ""): Generator<string> {
  for (const entry of readdirSync(join(folder, prefix), { withFileTypes: true })) {
    if (entry.isDirectory()) yield* filesUnder(folder, `${prefix}${entry.name}/`);
    else if (prefix + entry.name !== RECEIPT) yield prefix + entry.name;
  }
}

async function fingerprint(path: string, job: Job): Promise<string | undefined> {
  const stat = lstatSync(path, { throwIfNoEntry: false });
  if (stat?.isSymbolicLink()) return `-> ${readlinkSync(path)}`;
  return stat?.isFile() ? hashFile(path, job) : undefined;
}

export async function writeReceipt(folder: string, origin: Origin, job: Job): Promise<void> {
  const files: Receipt["files"] = {};
  for (const name of filesUnder(folder)) files[name] = (await fingerprint(join(folder, name), job)) ?? "";
  writeRecord(join(folder, RECEIPT), { origin, files });
}

/** The files that are missing, or differ from what was installed. */
export async function damagedFiles(folder: string, receipt: Receipt, job: Job): Promise<string[]> {
  const damaged: string[] = [];
  for (const [name, expected] of Object.entries(receipt.files)) {
    if ((await fingerprint(join(folder, name), job)) !== expected) damaged.push(name);
  }
  return damaged;
}
