import { SatyrnError, UsageError } from "../../base/errors.ts";
import { silent } from "../../base/progress.ts";
import { findEntry, nameKey } from "../../config/catalog.ts";
import { isOwnServer } from "../../config/own-server.ts";
import type { EmbedderSettings } from "../../config/schema/lookup.ts";
import { embed } from "../../model/embed.ts";
import { Endpoint } from "../../model/endpoint.ts";
import type { Job } from "../../runtime/job.ts";
import { documentOf, type Store, type StoredEmbedder } from "./store.ts";
import { totalBytes } from "./update.ts";

const BATCH = 16;

export interface Embedder extends StoredEmbedder {
  documents(texts: readonly string[], signal?: AbortSignal): Promise<number[][]>;
  query(text: string, signal?: AbortSignal): Promise<number[]>;
}

async function ownServer(model: string, job: Job) {
  const [{ requireComplete }, { weightsOf }, { ensureServer }] = await Promise.all([
    import("../../runtime/models/store.ts"),
    import("../../runtime/models/manifest.ts"),
    import("../../runtime/server.ts"),
  ]);
  const { name, manifest } = requireComplete(model);
  return { name, url: (await ensureServer(job)).url, identity: weightsOf(manifest)?.sha256 ?? name };
}

/** Connects to the model that `source` names. satyrn's own server is started if need be. */
async function openEmbedder(source: EmbedderSettings, job: Job): Promise<Embedder> {
  const { model, provider = "ollama", base_url } = source;
  if (!model) throw new UsageError("Another server needs the name of its embedding model.", "Give it with --model.");
  const { name, url, identity } = isOwnServer({ provider, base_url })
    ? await ownServer(model, job)
    : { name: model, url: base_url, identity: nameKey(model) };
  const endpoint = new Endpoint(provider, url);
  const { queryPrefix = "", documentPrefix = "" } = findEntry(name)?.embedding ?? {};
  return {
    source,
    identity,
    documents: (texts, signal) =>
      embed(
        endpoint,
        name,
        texts.map((text) => documentPrefix + text),
        signal,
      ),
    query: async (text, signal) => (await embed(endpoint, name, [queryPrefix + text], signal))[0] ?? [],
  };
}

/** The model that made the store's vectors. */
export async function reopenEmbedder({ source, identity }: StoredEmbedder, job: Job): Promise<Embedder> {
  const embedder = await openEmbedder(source, job);
  if (embedder.identity === identity) return embedder;
  throw new SatyrnError(`${source.model} has changed since the index was built.`, "Run: satyrn index build");
}

/** Gives vectors to the passages that lack one, unless there are more than `most`. Each batch is kept as it comes. */
export async function embedMissing(
  store: Store,
  embedder: Embedder,
  { progress = silent, signal }: Job,
  most = Infinity,
) {
  const missing = store.unembedded();
  const chosen = missing.length > most ? [] : missing;
  const bar = progress.bytes("Embedding", totalBytes(chosen));
  try {
    for (let at = 0, done = 0; at < chosen.length; at += BATCH) {
      bar.update(done);
      const batch = chosen.slice(at, at + BATCH);
      const passages = store.passages(batch.map(({ id }) => id));
      const vectors = passages.length > 0 ? await embedder.documents(passages.map(documentOf), signal) : [];
      store.addVectors(
        embedder.identity,
        passages.map(({ hash }) => hash),
        vectors,
      );
      done += totalBytes(batch);
      bar.update(done);
    }
  } finally {
    bar.end();
  }
  return { added: chosen.length, left: missing.length - chosen.length };
}

/** Embeds all that the store lacks with the model that `source` names. Returns how many passages that was. */
export async function embedAll(store: Store, source: EmbedderSettings, job: Job): Promise<number> {
  const embedder = await openEmbedder(source, job);
  // A model that does not work must not cost the vectors of one that did.
  if (
    JSON.stringify(source) !== JSON.stringify(store.embedder?.source) ||
    embedder.identity !== store.embedder?.identity
  ) {
    await embedder.query("test", job.signal);
  }
  store.setEmbedder(embedder);
  return (await embedMissing(store, embedder, job)).added;
}
