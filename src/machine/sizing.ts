import type { Shape } from "../config/catalog.ts";
import { usableRam } from "./ram.ts";
import { GIB, type Machine, MIB } from "./types.ts";

const ELEMENT_BYTES = { f16: 2, q8_0: 34 / 32, q4_0: 18 / 32 };
export type CacheType = keyof typeof ELEMENT_BYTES;

export type Fit = "fits" | "tight" | "too-big";

export interface Sizing {
  fit: Fit;
  context: number;
  kvBytes: number;
  /** All that the loaded model takes, in RAM and on the GPU together. */
  memoryBytes: number;
  /** The part of the model that the GPU holds, from 0 to 1. */
  gpuShare: number;
}

export interface SizingOptions {
  /** Sizes this window, in place of choosing one. */
  context?: number;
  cacheType?: CacheType;
  /** False for an Ollama before 0.30, which keeps no prompts or checkpoints in RAM beside the cache. */
  hostCache?: boolean;
}

const WINDOWS = [131072, 65536, 32768, 16384, 8192, 4096];
/** Under this an agent compacts so often that a smaller model is the better choice. */
export const ROOMY_WINDOW = 16384;
/** A CPU takes most of an hour to read this much. */
const LONGEST_CPU_WINDOW = 65536;
/** From here up, the few layers on the CPU cost little. */
export const MOSTLY_ON_GPU = 0.85;
const BATCH = 512;
/** llama.cpp leaves this much of each card free. */
const CARD_MARGIN = GIB;

const clamp = (value: number, least: number, most: number) => Math.min(most, Math.max(least, value));
const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);

export function kvBytes(shape: Pick<Shape, "attention">, context: number, type: CacheType = "f16"): number {
  const bytes = shape.attention.map(({ layers, heads, size, window }) => {
    const tokens = window ? Math.min(context, Math.ceil((window + BATCH) / 256) * 256) : context;
    return layers * heads * 2 * size * ELEMENT_BYTES[type] * tokens;
  });
  return Math.round(sum(bytes));
}

function hostLimits(ramBytes: number): { promptCacheMib: number; checkpoints: number } {
  if (ramBytes < 6 * GIB) return { promptCacheMib: 0, checkpoints: 4 };
  if (ramBytes < 12 * GIB) return { promptCacheMib: 256, checkpoints: 4 };
  return { promptCacheMib: ramBytes < 40 * GIB ? 512 : 2048, checkpoints: 8 };
}

/** The server's variables that hold it to the budget. Left alone, its prompt cache grows to 8 GiB. */
export function serverLimits(): Record<string, string> {
  const { promptCacheMib, checkpoints } = hostLimits(usableRam());
  return { LLAMA_ARG_CACHE_RAM: String(promptCacheMib), LLAMA_ARG_CTX_CHECKPOINTS: String(checkpoints) };
}

/** Parked prompts, and checkpoints of the layers that cannot rewind. Both stay in RAM. */
function hostBytes(shape: Shape, context: number, machine: Machine, options: SizingOptions): number {
  if (options.hostCache === false) return 0;
  const { promptCacheMib, checkpoints } = hostLimits(machine.ramBytes);
  const sliding = kvBytes({ attention: shape.attention.filter((group) => group.window) }, context, options.cacheType);
  return promptCacheMib * MIB + checkpoints * (shape.stateBytes + sliding / 2);
}

function bufferBytes(shape: Shape, context: number, onCard: boolean): number {
  const fixed = onCard ? Math.min(0.5e9 + 0.04 * shape.bytes, 1.5e9) : 0.1e9 + 0.02 * shape.bytes;
  return fixed + context * BATCH * 4;
}

/** What models may take: of the cards, of unified memory, and of RAM with room for other programs or with little. */
function budget({ ramBytes, gpus }: Machine) {
  const cards = gpus.filter((gpu) => gpu.kind === "discrete");
  return {
    cards: sum(cards.map((gpu) => Math.max(0, gpu.totalBytes - gpu.usedBytes - CARD_MARGIN))),
    unified: gpus.find((gpu) => gpu.kind === "unified")?.totalBytes ?? 0,
    roomy: ramBytes - clamp(0.3 * ramBytes, 1.5e9, 7e9),
    most: ramBytes - clamp(0.15 * ramBytes, 0.9e9, 4e9),
  };
}

function sizeWindow(shape: Shape, context: number, machine: Machine, options: SizingOptions): Sizing {
  const { cards, unified, roomy, most } = budget(machine);
  const cache = kvBytes(shape, context, options.cacheType);
  const model = shape.bytes + cache + shape.stateBytes + bufferBytes(shape, context, cards > 0);
  const memoryBytes = Math.round(model + hostBytes(shape, context, machine, options));
  const inRam = memoryBytes - Math.min(model, cards);
  const gpuShare = Math.min(1, (cards || unified) / model);
  const overUnified = !cards && unified > 0 && gpuShare < 1;
  const fit = inRam > most ? "too-big" : inRam > roomy || overUnified ? "tight" : "fits";
  return { fit, context, kvBytes: cache, memoryBytes, gpuShare };
}

/** The windows worth trying for a model, longest first. */
export function windowsUpTo(longest: number): number[] {
  return [...new Set(WINDOWS.map((window) => Math.min(window, longest)))];
}

/** How a model sits on a machine, at the largest useful window that leaves room for other programs. */
export function sizeModel(shape: Shape, machine: Machine, options: SizingOptions = {}): Sizing {
  const at = (context: number) => sizeWindow(shape, context, machine, options);
  if (options.context) return at(options.context);
  const all = windowsUpTo(shape.maxContext).map(at);
  const least = at(Math.min(ROOMY_WINDOW, shape.maxContext));
  const roomy = all.filter((size) => size.fit === "fits" && size.context >= least.context);
  const onGpu = roomy.find((size) => size.gpuShare === 1);
  if (onGpu) return onGpu;
  // A longer window would only push more layers off the GPU.
  if (least.fit === "fits" && least.gpuShare >= MOSTLY_ON_GPU) return least;
  // Each written token reads the weights and the cache, so a cache beyond the weights' size would crawl once it is full.
  const useful = (size: Sizing) => size.context <= LONGEST_CPU_WINDOW && size.kvBytes <= shape.bytes;
  const chosen = roomy.find(useful) ?? roomy.at(-1);
  if (chosen) return chosen;
  const short = all.filter((size) => size.context <= least.context);
  const tight =
    short.find((size) => size.fit === "fits" && size.context >= 8192) ?? short.find((size) => size.fit !== "too-big");
  return tight ? { ...tight, fit: "tight" } : least;
}
