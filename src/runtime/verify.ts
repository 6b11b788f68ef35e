import { existsSync, readdirSync } from "node:fs";
import { join, relative } from "node:path";
import { messageOf } from "../base/errors.ts";
import { plural } from "../base/text.ts";
import { bubblewrapFolder } from "../config/bubblewrap.ts";
import { runtimePath } from "../config/paths.ts";
import { type Artifact, downloadPath, fetchArtifact, installArtifact } from "./artifact.ts";
import { installFromConda } from "./conda.ts";
import { hashFile } from "./hash.ts";
import type { Job } from "./job.ts";
import { buildFolder, recordedBuild } from "./ollama.ts";
import { installOllama, ollamaArtifact } from "./ollama-install.ts";
import { damagedFiles, type Origin, readReceipt } from "./receipt.ts";

export interface Finding {
  name: string;
  path: string;
  problem?: string;
  repaired?: boolean;
}

type Options = Job & { repair?: boolean };

function foldersIn(folder: string): string[] {
  if (!existsSync(folder)) return [];
  return readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isDirectory() && !/\.(new|old)$/.test(entry.name))
    .map((entry) => join(folder, entry.name));
}

/** Only where satyrn installs programs. Elsewhere in .runtime, a file named like a receipt could be a model's work. */
function programFolders(): string[] {
  const agents = foldersIn(runtimePath("agents")).map((agent) => join(agent, "program"));
  return [...foldersIn(runtimePath("node")), bubblewrapFolder(), ...agents, ...agents.flatMap(foldersIn)];
}

async function mend(finding: Finding, repair: () => Promise<unknown>, options: Options): Promise<Finding> {
  if (!finding.problem || !options.repair) return finding;
  try {
    await repair();
    return { ...finding, repaired: true };
  } catch (error) {
    options.signal?.throwIfAborted();
    return { ...finding, problem: `${finding.problem}. The repair failed: ${messageOf(error)}` };
  }
}

/** An archive that was deleted to save space is no fault. */
async function verifyArchive(artifact: Artifact, options: Options): Promise<Finding[]> {
  const path = downloadPath(artifact);
  if (!existsSync(path)) return [];
  const found = await hashFile(path, options);
  const problem = found === artifact.sha256 ? undefined : `its SHA-256 is ${found}, not ${artifact.sha256}`;
  return [await mend({ name: artifact.name, path, problem }, () => fetchArtifact(artifact, options), options)];
}

async function folderProblem(folder: string, job: Job): Promise<string | undefined> {
  const receipt = readReceipt(folder);
  if (!receipt) return "its list of files is missing or damaged";
  const damaged = await damagedFiles(folder, receipt, job);
  if (damaged.length === 0) return undefined;
  return `${plural(damaged.length, "file")} missing or changed: ${damaged.slice(0, 3).join(", ")}`;
}

async function verifyOllama(options: Options): Promise<Finding[]> {
  const build = recordedBuild();
  if (!build) return [];
  const [path, artifact] = [buildFolder(build), ollamaArtifact()];
  const archives = await verifyArchive(artifact, options);
  const finding = { name: `Ollama ${build.version}`, path, problem: await folderProblem(path, options) };
  return [...archives, await mend(finding, () => installOllama({ ...options, again: true }), options)];
}

async function verifyProgram(path: string, origin: Origin, options: Options): Promise<Finding[]> {
  const archives = "artifact" in origin ? await verifyArchive(origin.artifact, options) : [];
  const reinstall = () =>
    "artifact" in origin
      ? installArtifact(origin.artifact, path, { ...options, strip: origin.strip, again: true })
      : installFromConda(origin.conda, path, options.progress, { ...options, again: true });
  const finding = { name: relative(runtimePath(), path), path, problem: await folderProblem(path, options) };
  return [...archives, await mend(finding, reinstall, options)];
}

/** Hashes the archives and unpacked files of Ollama and the other programs. A repair fetches only what is bad. */
export async function verifyPrograms(options: Options): Promise<Finding[]> {
  const findings = await verifyOllama(options);
  for (const folder of programFolders()) {
    const origin = readReceipt(folder)?.origin;
    if (origin) findings.push(...(await verifyProgram(folder, origin, options)));
  }
  return findings;
}
