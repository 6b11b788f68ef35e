import { realpathSync, statSync } from "node:fs";
import { join, relative } from "node:path";
import { InvalidArgumentError, Option } from "commander";
import kleur from "kleur";
import { SatyrnError, UsageError } from "../../base/errors.ts";
import { isInside } from "../../base/files.ts";
import { withLock } from "../../base/lock.ts";
import { formatBytes, plural, printable } from "../../base/text.ts";
import { PROVIDERS, type Provider } from "../../config/choices.ts";
import type { EmbedderSettings } from "../../config/schema/lookup.ts";
import { loadSettings } from "../../config/settings.ts";
import { projectOf } from "../../config/trust.ts";
import { addSecret } from "../../guard/secrets.ts";
import { storedKeys } from "../../model/keys.ts";
import { embedAll } from "../../tools/index/embedder.ts";
import { indexedRoot, indexPath } from "../../tools/index/place.ts";
import { type Hit, RANKINGS, type Ranking, searchIndex } from "../../tools/index/search.ts";
import { removeStore, Store } from "../../tools/index/store.ts";
import { differences, survey, update } from "../../tools/index/update.ts";
import { interruption } from "../interrupt.ts";
import { examples, note, print, printJson } from "../output.ts";
import type { Define } from "../program.ts";
import { terminalProgress } from "../progress.ts";
import { subcommand } from "../subcommand.ts";

interface BuildFlags {
  model?: string;
  provider?: Provider;
  baseUrl?: string;
  wordsOnly?: boolean;
  rebuild?: boolean;
  yes?: boolean;
  json?: boolean;
}

const MOST_HITS = 200;
const SHOWN_LINES = 4;

function requireRoot(): string {
  const root = indexedRoot(process.cwd());
  if (!root) throw new SatyrnError("This folder has no index.", "Run: satyrn index build");
  return root;
}

function folderNamed(path: string): string {
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) return realpathSync(path);
  throw new UsageError(`There is no folder at ${path}.`, "Check the path.");
}

function summary(root: string, stats: ReturnType<Store["stats"]>): string[] {
  const { files, passages, embedded, model, dimensions, leftOut, path, bytes } = stats;
  const reasons = Object.entries(leftOut).map(([reason, count]) => `${count} ${reason}`);
  const vectors = `${embedded} of ${passages} embedded by ${model}${dimensions ? `, ${dimensions} dimensions` : ""}`;
  return [
    `Folder    ${root}`,
    `Files     ${files}, in ${plural(passages, "passage")}`,
    ...(reasons.length > 0 ? [`Left out  ${reasons.join(", ")}`] : []),
    `Meaning   ${model ? vectors : "no embedding model, so search is by words alone"}`,
    `Stored    ${path} (${formatBytes(bytes)})`,
  ];
}

/** The model that an index was built with, if it can be opened at all. */
function sourceOf(path: string): Promise<EmbedderSettings | undefined> {
  return Store.using(path, (store) => store.embedder?.source).catch(() => undefined);
}

async function build(folder: string | undefined, flags: BuildFlags): Promise<void> {
  const root = folder ? folderNamed(folder) : (indexedRoot(process.cwd()) ?? projectOf(process.cwd()));
  const path = indexPath(root);
  const job = { progress: terminalProgress(), signal: interruption() };
  const given = { model: flags.model, provider: flags.provider, base_url: flags.baseUrl };
  const { chooseEmbedder } = await import("../embedder.ts");
  const work = async () => {
    const found = await survey(root, job.signal);
    const layers = [(await sourceOf(path)) ?? {}, loadSettings({ folder: root }).index, given];
    if (flags.rebuild) removeStore(path);
    return Store.using(path, async (store) => {
      const changes = await update(store, found, job);
      store.dropUnusedVectors();
      try {
        const source = flags.wordsOnly ? undefined : await chooseEmbedder(layers, { ...job, yes: flags.yes });
        return { ...changes, added: source ? await embedAll(store, source, job) : 0, ...store.stats() };
      } catch (error) {
        note("The words are indexed, and can be searched. Another satyrn index build goes on with the embedding.");
        throw error;
      }
    });
  };
  const built = await withLock(path, work, job);
  if (flags.json) return printJson({ root, ...built });
  const did = `Read ${plural(built.read, "file")}, removed ${built.removed}, embedded ${plural(built.added, "passage")}.`;
  print(printable([did, ...summary(root, built)].join("\n")));
}

function show({ path, start, end, title, text }: Hit, full: boolean | undefined): string {
  const lines = printable(text).split("\n");
  // The opening of a comment says nothing.
  const telling = lines.filter((line) => /\p{L}/u.test(line)).slice(0, SHOWN_LINES);
  const shown = full ? lines : telling.map((line) => line.trim().slice(0, 116));
  const heading = `${kleur.bold(printable(`${path}:${start}-${end}`))} ${kleur.dim(printable(title))}`.trim();
  return [heading, ...shown.map((line) => `    ${line}`)].join("\n");
}

async function search(
  words: string[],
  flags: { limit: number; path?: string; only?: Ranking; full?: boolean; json?: boolean },
): Promise<void> {
  const root = requireRoot();
  const here = realpathSync(process.cwd());
  const { path = here, limit, only } = flags;
  const within = statSync(path, { throwIfNoEntry: false }) && realpathSync(path);
  if (!within || !isInside(root, within)) throw new UsageError(`${path} is not in ${root}.`, "Check --path.");
  const job = { progress: terminalProgress(), signal: interruption() };
  const found = await searchIndex(root, { text: words.join(" "), within, limit, only }, job);
  const hits = found.hits.map((hit) => ({ ...hit, path: relative(here, join(root, hit.path)) }));
  if (found.warning) note(found.warning);
  if (flags.json) printJson({ ...found, hits });
  else if (hits.length === 0) note("No matches.");
  else print(hits.map((hit) => show(hit, flags.full)).join("\n\n"));
}

async function stats({ json }: { json?: boolean }): Promise<void> {
  const root = requireRoot();
  const found = await survey(root);
  const held = await Store.using(indexPath(root), (store) => {
    const { changed, gone } = differences(store, found);
    return { ...store.stats(), changed: changed.length + gone.length };
  });
  if (json) return printJson({ root, ...held });
  const state = `Changed   ${plural(held.changed, "file")} since the last build or search`;
  print(printable([...summary(root, held), state].join("\n")));
}

async function remove({ json }: { json?: boolean }): Promise<void> {
  const root = requireRoot();
  await withLock(indexPath(root), () => removeStore(indexPath(root)), { progress: terminalProgress() });
  if (json) printJson({ removed: root });
  else print(printable(`Removed the index of ${root}.`));
}

function hitCount(text: string): number {
  if (/^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= MOST_HITS) return Number(text);
  throw new InvalidArgumentError(`Give a number from 1 to ${MOST_HITS}.`);
}

export const define: Define = (command) => {
  command.addHelpText("after", examples("satyrn index build", 'satyrn index search "where are retries delayed"'));
  command.hook("preAction", () => storedKeys().forEach(addSecret));
  subcommand(command, "build [folder]", "index this project, or bring its index up to date", "--yes")
    .option("-m, --model <name>", "the embedding model")
    .addOption(new Option("--provider <name>", "the kind of server that has it").choices(PROVIDERS))
    .option("--base-url <url>", "that server's address")
    .addOption(new Option("--words-only", "embed nothing this time").conflicts(["model", "provider", "baseUrl"]))
    .option("--rebuild", "start from nothing")
    .option("-y, --yes", "download the embedding model without asking")
    .action(build);
  subcommand(command, "search <question...>", "find passages by their words and meaning", '"where are retries delayed"')
    .option("-n, --limit <count>", "how many to show", hitCount, 8)
    .option("--path <path>", "keep to this file or folder (default: the working folder)")
    .addOption(new Option("--only <ranking>", "use one ranking alone").choices(RANKINGS))
    .option("--full", "print each passage whole")
    .action(search);
  subcommand(command, "stats", "show what the index holds", "--json", { isDefault: true }).action(stats);
  subcommand(command, "remove", "delete the index", "").alias("rm").action(remove);
};
