import { InvalidArgumentError } from "commander";
import kleur from "kleur";
import { formatBytes, formatSeconds, printable } from "../../base/text.ts";
import { nameKey } from "../../config/catalog.ts";
import { type Rating, type Recommendation, recommend } from "../../machine/choice.ts";
import type { Description } from "../../machine/detect.ts";
import { SMALL_TASK } from "../../machine/estimate.ts";
import { rateCatalog } from "../../runtime/models/here.ts";
import { shortName } from "../../runtime/models/names.ts";
import { downloadBytes } from "../../runtime/models/needs.ts";
import { installedModels } from "../../runtime/models/store.ts";
import { defaultModel } from "../../runtime/models/window.ts";
import { windowArgument } from "../flags.ts";
import { machineText } from "../machine-text.ts";
import { examples, print, printJson, table } from "../output.ts";
import type { Define } from "../program.ts";

const COLOURS = { fits: kleur.green, tight: kleur.yellow, "too-big": kleur.red, "no-disk": kleur.red };

function gigabytes(text: string): number {
  const size = Number(/^\s*(\d+(?:\.\d+)?)\s*(?:gi?b?)?\s*$/i.exec(text)?.[1]);
  if (!(size <= 16_384)) throw new InvalidArgumentError("Give a number of gigabytes, such as 16.");
  return size;
}

function ramArgument(text: string): number {
  if (gigabytes(text) === 0) throw new InvalidArgumentError("Give a number of gigabytes above 0.");
  return gigabytes(text);
}

function coresArgument(text: string): number {
  if (!/^[1-9]\d{0,3}$/.test(text)) throw new InvalidArgumentError("Give a whole number, such as 8.");
  return Number(text);
}

function toRow({ entry, rates, seconds, obstacle, ...size }: Rating, at: number, installed: Set<string>) {
  return {
    row: at + 1,
    name: entry.name,
    ...size,
    stateBytes: entry.shape.stateBytes,
    weightsBytes: entry.shape.bytes,
    downloadBytes: downloadBytes(entry),
    maxContext: entry.shape.maxContext,
    taskSeconds: Math.round(seconds * 10) / 10,
    readSpeed: Math.round(rates.read * 10) / 10,
    writeSpeed: Math.round(rates.write * 10) / 10,
    installed: installed.has(nameKey(entry.name)),
    obstacle: obstacle ?? null,
    aliases: entry.aliases,
    efforts: entry.efforts,
    licence: entry.licence,
    summary: entry.summary,
  };
}

type Row = ReturnType<typeof toRow>;

function cells(row: Row, best: Recommendation | undefined, chosen: string): string[] {
  const marks = [
    best?.rating.entry.name === row.name && kleur.bold("recommended"),
    nameKey(row.name) === nameKey(chosen) && "default",
    row.gpuShare > 0 && row.gpuShare < 1 && row.fit !== "too-big" && `${Math.floor(row.gpuShare * 100)}% on the GPU`,
    row.obstacle,
  ].filter(Boolean);
  return [
    String(row.row),
    row.name,
    row.installed ? "installed" : formatBytes(row.downloadBytes),
    formatBytes(row.memoryBytes),
    row.context % 1024 === 0 ? `${row.context / 1024}k` : String(row.context),
    COLOURS[row.fit](row.fit),
    row.fit === "too-big" ? "" : `${row.measured ? "" : "~"}${formatSeconds(row.taskSeconds)}`,
    marks.length > 0 ? marks.join(", ") : kleur.dim(row.summary),
  ];
}

function advice(best: Recommendation | undefined): string {
  if (!best) return "No model fits. A server elsewhere can be used: satyrn code --base-url URL";
  const { name } = best.rating.entry;
  return `Recommended: ${name}, because ${best.why}.\nNext: satyrn use ${name}`;
}

async function rate({ context, json, ...description }: Description & { context?: number; json?: boolean }) {
  const { machine, ratings } = await rateCatalog(description, context);
  const models = description.ram ? [] : installedModels();
  const installed = new Set(models.map((model) => nameKey(model.name)));
  const rows = ratings.map((rating, at) => toRow(rating, at, installed));
  const others = models.filter((model) => !rows.some((row) => nameKey(row.name) === nameKey(model.name)));
  const best = recommend(ratings);
  if (json) {
    return printJson({
      machine,
      recommended: best?.rating.entry.name ?? null,
      why: best?.why ?? null,
      models: rows,
      others: others.map(({ name, bytes }) => ({ name, bytes })),
    });
  }
  const chosen = description.ram ? "" : (defaultModel()?.name ?? "");
  const heading = ["", "model", "download", "memory", "window", "fit", "small task", ""];
  print(
    `${machineText(machine)}\n\n${table(
      heading,
      rows.map((row) => cells(row, best, chosen)),
    )}\n`,
  );
  const listed = others.map(({ name, bytes }) => `${shortName(name)} (${formatBytes(bytes)})`);
  if (listed.length > 0) print(printable(`Also installed: ${listed.join(", ")}`));
  print(
    `A small task reads ${SMALL_TASK.read} tokens and writes ${SMALL_TASK.written}. ~ marks an estimate; satyrn check measures.`,
  );
  print(advice(best));
}

export const define: Define = (command) =>
  command
    .option("--ram <GB>", "rate for another machine with this much RAM", ramArgument)
    .option("--vram <GB>", "a GPU with this much memory; 0 for none", gigabytes)
    .option("--unified", "the GPU shares the RAM, as on Apple silicon")
    .option("--cores <N>", "this many physical cores (with --ram, 8 unless given)", coresArgument)
    .option("--context <tokens>", "size every model for this window", windowArgument)
    .option("--json", "print JSON")
    .addHelpText("after", examples("satyrn models", "satyrn models --ram 32 --vram 12"))
    .action(rate);
