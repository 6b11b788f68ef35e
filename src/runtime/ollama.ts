import { existsSync } from "node:fs";
import { join } from "node:path";
import { SatyrnError } from "../base/errors.ts";
import { readRecord, writeRecord } from "../base/files.ts";
import { runtimePath } from "../config/paths.ts";

/** The build in use. It names no path, so that .runtime can be moved. */
export interface OllamaBuild {
  version: string;
  source: "official" | "conda-forge";
  /** The SHA-256 of its archive or package. */
  sha256: string;
  /** On a fallback, the SHA-256 of the release that was out of reach. */
  insteadOf?: string;
  /** Whether the CUDA libraries were left out. */
  withoutCuda?: boolean;
}

export interface InstalledOllama extends OllamaBuild {
  path: string;
  folder: string;
}

const recordPath = () => runtimePath("ollama", "current.json");

export function buildFolder({ version, sha256 }: OllamaBuild): string {
  return runtimePath("ollama", `${version}-${sha256.slice(0, 12)}`);
}

export function programIn(folder: string): string | undefined {
  return ["bin/ollama", "ollama", "ollama.exe"].map((name) => join(folder, name)).find(existsSync);
}

/** The build that was last installed, even if its files have gone. */
export function recordedBuild(): OllamaBuild | undefined {
  return readRecord<OllamaBuild>(recordPath());
}

export function recordBuild(build: OllamaBuild): void {
  writeRecord(recordPath(), build);
}

export function installedOllama(): InstalledOllama | undefined {
  const build = recordedBuild();
  const path = build && programIn(buildFolder(build));
  return path ? { ...build, path, folder: buildFolder(build) } : undefined;
}

export function requireOllama(): InstalledOllama {
  const ollama = installedOllama();
  if (!ollama) throw new SatyrnError("satyrn's Ollama is not installed.", "Run: satyrn setup");
  return ollama;
}
