import type { Shape } from "../config/catalog.ts";
import type { Sizing } from "./sizing.ts";
import { GIB, type Machine } from "./types.ts";

/** The tokens of a small task: a few turns that read a file or two and change one. */
export const SMALL_TASK = { read: 2000, written: 300 };

/** Billions of parameters applied a second while reading, and bytes of weights read a second while writing. */
interface Power {
  compute: number;
  bandwidth: number;
}

export interface Rates {
  read: number;
  write: number;
}

/** Fitted to published figures for a laptop CPU. More cores help reading; writing is soon bound by memory. */
function cpuPower(cores: number): Power {
  return { compute: 170 * Math.sqrt(cores / 8), bandwidth: 27e9 * Math.sqrt(Math.min(cores, 4) / 4) };
}

/** Memory size stands in for a GPU's class. Models were seen to write at three quarters of its bandwidth. */
function gpuPower({ gpus, ramBytes }: Machine): Power {
  const card = Math.max(0, ...gpus.filter((gpu) => gpu.kind === "discrete").map((gpu) => gpu.totalBytes)) / GIB;
  const ram = ramBytes / GIB;
  const gigabytes = card ? Math.min(900, 32 * card) : ram <= 24 ? 100 : ram <= 48 ? 200 : 270;
  return { compute: gigabytes * (card ? 30 : 15), bandwidth: gigabytes * 0.75e9 };
}

/** Tokens a second, from the hardware alone. */
export function estimateRates(shape: Shape, { gpuShare }: Pick<Sizing, "gpuShare">, machine: Machine): Rates {
  // A mixture of experts runs like a plain model of about twice its active size.
  const working = Math.min(shape.parameters, 2 * (shape.active ?? shape.parameters));
  const [cpu, gpu] = [cpuPower(machine.cores), gpuPower(machine)];
  const seconds = (work: number, kind: keyof Power) => work * (gpuShare / gpu[kind] + (1 - gpuShare) / cpu[kind]);
  return {
    read: 1 / seconds(working, "compute"),
    write: 1 / seconds((shape.bytes * working) / shape.parameters, "bandwidth"),
  };
}

export function taskSeconds(rates: Rates, alwaysThinks: boolean): number {
  return SMALL_TASK.read / rates.read + (SMALL_TASK.written * (alwaysThinks ? 2 : 1)) / rates.write;
}
