import { createHash } from "node:crypto";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { readRecord, writeRecord } from "../base/files.ts";
import { runtimePath } from "../config/paths.ts";
import type { RunResult } from "./score.ts";

/** What was asked for. */
export interface Plan {
  suite: string;
  tasks: string[];
  agents: string[];
  models: string[];
  runs: number;
  warm: boolean;
  timeout: number;
}

export interface Bench {
  /** When it began, in a form that sorts and can name a folder. */
  id: string;
  plan: Plan;
  /** A digest of all that could change a result. A bench resumes only under the same one. */
  fingerprint: string;
  machine: string;
  planned: number;
  results: RunResult[];
}

export function timeStamp(): string {
  return new Date().toISOString().replace(/[:.]/g, "-");
}

export function benchFolder(id: string): string {
  return runtimePath("bench", id);
}

export function fingerprintOf(parts: unknown): string {
  return createHash("sha256").update(JSON.stringify(parts)).digest("hex");
}

export function saveBench(bench: Bench): void {
  writeRecord(join(benchFolder(bench.id), "bench.json"), bench);
}

/** The stored benches, newest first. */
export function* storedBenches(): Generator<Bench> {
  const root = runtimePath("bench");
  for (const id of existsSync(root) ? readdirSync(root).sort().reverse() : []) {
    const bench = readRecord<Bench>(join(root, id, "bench.json"));
    if (bench) yield bench;
  }
}

/** The latest bench with this fingerprint, if it is unfinished. */
export function interruptedBench(fingerprint: string): Bench | undefined {
  for (const bench of storedBenches()) {
    if (bench.fingerprint === fingerprint) return bench.results.length < bench.planned ? bench : undefined;
  }
  return undefined;
}
