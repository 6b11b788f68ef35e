import { join } from "node:path";
import { SatyrnError } from "../base/errors.ts";
import type { Progress } from "../base/progress.ts";
import { isAtLeast } from "../base/version.ts";
import { runtimePath } from "../config/paths.ts";
import { pins } from "../config/pins.ts";
import { loadSettings } from "../config/settings.ts";
import { installArtifact, releaseArtifact, UnreachableError } from "./artifact.ts";
import { condaClient, installFromConda } from "./conda.ts";
import { readReceipt } from "./receipt.ts";

/** A Node of at least `version`: this one, else the pinned one, else conda-forge's build of the pinned major. */
export async function nodeAtLeast(version: string, progress: Progress): Promise<string> {
  if (isAtLeast(process.versions.node, version)) return process.execPath;
  const { node } = pins();
  if (!isAtLeast(node.version, version)) {
    throw new SatyrnError(
      `This needs Node ${version}, and the pinned Node is ${node.version}.`,
      "Install a newer Node.",
    );
  }
  const program = (folder: string) => join(folder, process.platform === "win32" ? "node.exe" : "bin/node");
  const [official, fallback] = [runtimePath("node", node.version), runtimePath("node", "conda")];
  if (readReceipt(fallback)) return program(fallback);
  try {
    await installArtifact(releaseArtifact(node, loadSettings().mirrors.node), official, { progress, strip: 1 });
    return program(official);
  } catch (error) {
    if (!(error instanceof UnreachableError && condaClient())) throw error;
    progress.note(`${error.message} Using conda-forge's Node instead.`);
    await installFromConda(`nodejs=${Number.parseInt(node.version, 10)}`, fallback, progress);
    return program(fallback);
  }
}
