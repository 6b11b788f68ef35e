import { timeLimit } from "../../base/abort.ts";
import { codeOf, messageOf, SatyrnError } from "../../base/errors.ts";
import { fetch, type Response } from "../../base/http.ts";
import { loadSettings } from "../../config/settings.ts";
import { UnreachableError } from "../artifact.ts";
import { listedBuilds, type Manifest, parseManifest } from "./manifest.ts";
import { formatName, LIBRARY_HOST, type ModelName, shortName } from "./names.ts";
import { nearestModel } from "./store.ts";

const ANSWER_MS = 10_000;
const MANIFEST_TYPE = "application/vnd.docker.distribution.manifest.v2+json";
const MANIFEST_LIMIT = 4 * 2 ** 20;

const withoutSlash = (url: string) => url.replace(/\/+$/, "");

export function huggingFaceRoot(): string {
  return withoutSlash(loadSettings().mirrors.huggingface ?? "https://huggingface.co");
}

function repositoryUrl({ host, namespace, model }: ModelName): string {
  const library = host === LIBRARY_HOST ? loadSettings().mirrors.registry : undefined;
  const root = host === "hf.co" ? huggingFaceRoot() : withoutSlash(library ?? `https://${host}`);
  return `${root}/v2/${namespace}/${model}`;
}

export function blobUrl(name: ModelName, sha256: string): string {
  return `${repositoryUrl(name)}/blobs/sha256:${sha256}`;
}

function unreachable(url: string, what: string, cause?: unknown): UnreachableError {
  const hint = /CERT|SELF_SIGNED|UNABLE_TO_VERIFY/.test(what)
    ? "If your network inspects TLS, name its certificate in NODE_EXTRA_CA_CERTS."
    : "Check the connection and the proxy variables, or set a mirror under [mirrors] in the settings.";
  return new UnreachableError(`${new URL(url).origin} ${what}.`, hint, { cause });
}

async function boundedText(response: Response): Promise<string> {
  const chunks: Uint8Array[] = [];
  let length = 0;
  for await (const chunk of response.body ?? []) {
    length += chunk.length;
    if (length > MANIFEST_LIMIT) return "";
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}

/** One small request with a deadline, so that a dead source is given up in seconds. */
export async function ask(url: string, signal?: AbortSignal, init: { method?: "HEAD"; redirect?: "manual" } = {}) {
  const deadline = timeLimit(ANSWER_MS / 1000, signal);
  try {
    const response = await fetch(url, { ...init, headers: { accept: MANIFEST_TYPE }, signal: deadline });
    return { status: response.status, headers: response.headers, text: await boundedText(response) };
  } catch (cause) {
    signal?.throwIfAborted();
    throw unreachable(url, `cannot be reached (${codeOf(cause) ?? messageOf(cause)})`, cause);
  }
}

/** The manifest of a tag's GGUF build. Where the tag offers several, one in `pinned` comes first. */
export async function fetchManifest(
  name: ModelName,
  pinned: readonly string[],
  signal?: AbortSignal,
): Promise<Manifest> {
  const url = `${repositoryUrl(name)}/manifests/${name.tag}`;
  const title = shortName(formatName(name));
  const { status, text } = await ask(url, signal);
  if (status === 412)
    throw new SatyrnError(`${title} needs a newer Ollama.`, "Upgrade satyrn, or choose another model.");
  if (status === 404 && pinned.length === 0) {
    const near = nearestModel(title);
    const hint = near && near !== title ? `Did you mean "${near}"?` : "Run satyrn models to see the catalog.";
    throw new SatyrnError(`${new URL(url).host} has no model named ${title}.`, hint);
  }
  if (status !== 200) throw unreachable(url, `answered HTTP ${status} for ${title}`);
  const builds = listedBuilds(text);
  const build = builds.find((sha256) => pinned.includes(sha256)) ?? builds[0];
  const manifest = parseManifest(build ? (await ask(blobUrl(name, build), signal)).text : text);
  if (!manifest)
    throw unreachable(url, `sent something other than a GGUF model's manifest for ${title}, such as a login page`);
  return manifest;
}
