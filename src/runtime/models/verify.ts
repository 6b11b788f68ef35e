import { existsSync, rmSync } from "node:fs";
import { messageOf, SatyrnError } from "../../base/errors.ts";
import { findEntry } from "../../config/catalog.ts";
import { hashFile } from "../hash.ts";
import type { Job } from "../job.ts";
import { runningServer, unloadModels } from "../server.ts";
import type { Finding } from "../verify.ts";
import { fetchBlobs } from "./blobs.ts";
import { copyIn } from "./borrow.ts";
import { dressWeights } from "./convert.ts";
import { type Blob, type Manifest, parseManifest, weightsOf } from "./manifest.ts";
import { shortName } from "./names.ts";
import { fromCatalog, install, registryBlobs } from "./pull.ts";
import { createFromBlob, isRemoteFile, storeRemote } from "./single-file.ts";
import * as store from "./store.ts";

type Subject = Pick<store.InstalledModel, "name" | "path" | "manifest">;

/** Says what is wrong with a blob. Models share blobs, and each is hashed once. */
function examiner(job: Job) {
  const sound = new Set<string>();
  return async (name: string, { sha256 }: Blob): Promise<string | undefined> => {
    if (sound.has(sha256)) return undefined;
    if (!existsSync(store.blobPath(sha256))) return "it is missing";
    const found = await hashFile(store.blobPath(sha256), { ...job, name });
    if (found !== sha256) return `its SHA-256 is ${found}`;
    sound.add(sha256);
    return undefined;
  };
}

type Examine = ReturnType<typeof examiner>;

/** The installed models, and those that have lost nothing but their manifest. */
function subjects(): Subject[] {
  const models = store.installedModels();
  const orphans = store
    .allReceipts()
    .filter((receipt) => !store.findInstalled(receipt.name, models))
    .filter((receipt) => parseManifest(receipt.manifest)?.blobs.every((blob) => store.hasBlob(blob)));
  return [...models, ...orphans.map(({ name }) => ({ name, path: store.receiptPath(name), manifest: undefined }))];
}

async function examineModel({ name, path, manifest }: Subject, examine: Examine): Promise<Finding[]> {
  if (!manifest) return [{ name: shortName(name), path, problem: "its manifest is missing or damaged" }];
  const findings: Finding[] = [];
  for (const blob of manifest.blobs) {
    findings.push({
      name: shortName(name),
      path: store.blobPath(blob.sha256),
      problem: await examine(shortName(name), blob),
    });
  }
  return findings;
}

async function restoreFile(from: string, weights: Blob, job: Job): Promise<void> {
  if (isRemoteFile(from)) await storeRemote(from, weights, job);
  else if (!existsSync(from) || (await copyIn(from, job, weights.sha256)) !== weights.sha256) {
    throw new SatyrnError(`${from}, from which it was pulled, has changed or gone`);
  }
}

/** Makes the `bad` blobs of a model that was imported here again, converting anew only when its weights are bad. */
async function rebuild(receipt: store.Receipt, manifest: Manifest, bad: Blob[], job: Job): Promise<Manifest> {
  const { name, from } = receipt;
  const [weights, entry] = [weightsOf(manifest), findEntry(name)];
  if (!weights || !(from ?? entry)) throw new SatyrnError("it is not known where it came from");
  // Ollama takes a blob that exists to be sound.
  for (const blob of bad) rmSync(store.blobPath(blob.sha256), { force: true });
  const lost = bad.includes(weights);
  if (entry && !from)
    return lost ? (await fromCatalog(name, entry, job)).manifest : dressWeights(entry, weights.sha256, job);
  if (lost) await restoreFile(from ?? "", weights, job);
  return createFromBlob(name, weights.sha256, job);
}

/** Puts back the build that satyrn installed. A model that came another way is looked for in its registry. */
async function repair({ name, manifest: current }: Subject, examine: Examine, job: Job): Promise<void> {
  const receipt = store.readReceipt(name);
  let manifest = receipt ? parseManifest(receipt.manifest) : current;
  if (!manifest) throw new SatyrnError("it has to be pulled again");
  const bad: Blob[] = [];
  for (const blob of manifest.blobs) if (await examine(shortName(name), blob)) bad.push(blob);
  if (!receipt || receipt.source === "registry") await fetchBlobs(name, registryBlobs(name, bad), job);
  else if (bad.length > 0) manifest = await rebuild(receipt, manifest, bad, job);
  if (receipt) install(name, { source: receipt.source, from: receipt.from, manifest }, current);
}

/** Hashes every file of every model, since Ollama itself never notices a corrupt one. A repair fetches only the bad. */
export async function verifyModels(options: Job & { repair?: boolean }): Promise<Finding[]> {
  const examine = examiner(options);
  const all: Finding[] = [];
  for (const subject of subjects()) {
    const findings = await examineModel(subject, examine);
    all.push(...findings);
    const faults = findings.filter((finding) => finding.problem);
    if (!options.repair || faults.length === 0) continue;
    try {
      await store.withStore(options, () => repair(subject, examine, options));
      for (const fault of faults) fault.repaired = true;
    } catch (error) {
      options.signal?.throwIfAborted();
      for (const fault of faults) fault.problem += `. The repair failed: ${messageOf(error)}`;
    }
  }
  // A runner that loaded the bad weights would go on using them.
  const server = all.some((finding) => finding.repaired) && (await runningServer());
  if (server) await unloadModels(server.url);
  return all;
}
