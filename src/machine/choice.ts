import { formatSeconds } from "../base/text.ts";
import { type CatalogEntry, nameKey } from "../config/catalog.ts";
import { estimateRates, type Rates, taskSeconds } from "./estimate.ts";
import { type Fit, MOSTLY_ON_GPU, type Sizing, type SizingOptions, sizeModel } from "./sizing.ts";
import type { Machine } from "./types.ts";

export interface Rating extends Omit<Sizing, "fit"> {
  entry: CatalogEntry;
  fit: Fit | "no-disk";
  rates: Rates;
  seconds: number;
  /** Whether `rates` were measured with this very model. */
  measured: boolean;
  /** Why the model cannot be had or run, whatever its size. */
  obstacle?: string;
}

export interface RatingOptions extends SizingOptions {
  /** Speeds measured on this machine, by `nameKey`. */
  speeds?: ReadonlyMap<string, Partial<Rates>>;
  diskNeeded?(entry: CatalogEntry): number;
  obstacle?(entry: CatalogEntry): string | undefined;
}

/** Longer than this for a small task, and a lesser model serves better. */
const PAINFUL_SECONDS = 300;
/** From this rank up a model is a dependable agent, and holding it on the GPU beats a better one many times slower. */
const DEPENDABLE_RANK = 40;

/** How far measurements lie from their estimates, as a factor for the models that have not been measured. */
function correction(pairs: { estimate: Rates; known?: Partial<Rates> }[], kind: keyof Rates): number {
  const logs = pairs.flatMap(({ estimate, known }) => (known?.[kind] ? Math.log(known[kind] / estimate[kind]) : []));
  return Math.exp(logs.reduce((total, value) => total + value, 0) / (logs.length || 1));
}

export function rateModels(entries: readonly CatalogEntry[], machine: Machine, options: RatingOptions = {}): Rating[] {
  const sized = entries.map((entry) => {
    const size = sizeModel(entry.shape, machine, options);
    const known = options.speeds?.get(nameKey(entry.name));
    return { entry, size, known, estimate: estimateRates(entry.shape, size, machine) };
  });
  return sized.map(({ entry, size, known, estimate }) => {
    // A GPU's surprise says nothing about the CPU, nor the reverse.
    const alike = sized.filter((other) => (other.size.gpuShare === 1) === (size.gpuShare === 1));
    const rate = (kind: keyof Rates) => known?.[kind] ?? estimate[kind] * correction(alike, kind);
    const rates = { read: rate("read"), write: rate("write") };
    const noDisk = (options.diskNeeded?.(entry) ?? 0) > (machine.diskBytes ?? Number.POSITIVE_INFINITY);
    const tooLong = size.context > entry.shape.maxContext;
    return {
      ...size,
      entry,
      fit: noDisk && size.fit !== "too-big" ? "no-disk" : size.fit,
      rates,
      seconds: taskSeconds(rates, entry.efforts.length > 0 && !entry.efforts.includes("off")),
      measured: known?.read !== undefined && known.write !== undefined,
      obstacle: options.obstacle?.(entry) ?? (tooLong ? `its window ends at ${entry.shape.maxContext}` : undefined),
    };
  });
}

export interface Recommendation {
  rating: Rating;
  why: string;
}

const rankOf = (rating: Rating) => rating.entry.rank ?? 0;

/** The most capable model that fits and is not painfully slow; undefined when none can run. */
export function recommend(ratings: readonly Rating[]): Recommendation | undefined {
  const usable = ratings.filter((rating) => !rating.obstacle).sort((a, b) => rankOf(b) - rankOf(a));
  const fitting = usable.filter((rating) => rating.fit === "fits");
  const quick = fitting.filter((rating) => rating.seconds <= PAINFUL_SECONDS);
  const onGpu = quick.find((rating) => rating.gpuShare >= MOSTLY_ON_GPU && rankOf(rating) >= DEPENDABLE_RANK);
  const best = onGpu ?? quick[0];
  if (best) {
    const [better] = fitting;
    if (!better || better === best) return { rating: best, why: "it is the most capable model that fits" };
    const slower = `${better.entry.name} would take ${formatSeconds(better.seconds)} for a small task`;
    const virtue = onGpu ? "that the GPU holds" : "that is not painfully slow";
    return { rating: best, why: `it is the most capable model ${virtue} (${slower})` };
  }
  const [fastest] = fitting.sort((a, b) => a.seconds - b.seconds);
  if (fastest) return { rating: fastest, why: "every model is slow here, and it is the fastest" };
  const [smallest] = usable.filter((rating) => rating.fit === "tight").sort((a, b) => a.memoryBytes - b.memoryBytes);
  return smallest && { rating: smallest, why: "no model leaves much room here, and it takes the least" };
}
