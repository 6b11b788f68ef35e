import { existsSync } from "node:fs";
import { availableParallelism, cpus, totalmem } from "node:os";
import { setTimeout } from "node:timers/promises";
import { readRecord, writeRecord } from "../base/files.ts";
import { findProgram, run } from "../base/process.ts";
import { runtimePath } from "../config/paths.ts";
import { appleGpu, unifiedShare, windowsGpus } from "./desktop.ts";
import { linuxCores, linuxGpus } from "./linux.ts";
import { NVIDIA_QUERY, parseNvidia } from "./nvidia.ts";
import { usableRam } from "./ram.ts";
import { GIB, type Gpu, type Machine } from "./types.ts";

const PROBE_MS = 5000;
/** On Windows systeminformation runs several PowerShell queries. */
const SLOW_PROBE_MS = 15_000;
const WSL_NVIDIA_SMI = "/usr/lib/wsl/lib/nvidia-smi";
const TYPICAL_CORES = 8;

type Parts = Pick<Machine, "cores" | "gpus">;

async function output(file: string, args: readonly string[]): Promise<string> {
  return (await run(file, args, { timeout: PROBE_MS })).stdout;
}

async function nvidiaGpus(ramBytes: number): Promise<Gpu[]> {
  const program = findProgram("nvidia-smi") ?? (existsSync(WSL_NVIDIA_SMI) ? WSL_NVIDIA_SMI : undefined);
  return program ? parseNvidia(await output(program, NVIDIA_QUERY), ramBytes) : [];
}

/** What systeminformation finds on macOS and Windows. It is slow, so it is kept until the CPU or the RAM changes. */
async function slowParts(cpu: string): Promise<Parts> {
  const path = runtimePath("cache", "machine.json");
  const identity = `${cpu} ${totalmem()}`;
  const kept = readRecord<Parts & { identity: string }>(path);
  if (kept?.identity === identity) return kept;
  const system = await import("systeminformation");
  const probes = Promise.all([system.cpu(), process.platform === "win32" ? system.graphics() : undefined]);
  const found = await Promise.race([probes, setTimeout(SLOW_PROBE_MS, undefined, { ref: false })]);
  if (!found) return { cores: 0, gpus: [] };
  const parts = { cores: found[0].physicalCores, gpus: windowsGpus(found[1]?.controllers ?? []) };
  writeRecord(path, { identity, ...parts });
  return parts;
}

async function platformParts(cpu: string, ramBytes: number): Promise<Parts> {
  if (process.platform === "linux") return { cores: linuxCores(), gpus: linuxGpus() };
  const parts = await slowParts(cpu);
  if (process.platform !== "darwin" || !cpu.startsWith("Apple")) return parts;
  const wiredLimit = await output("/usr/sbin/sysctl", ["-n", "iogpu.wired_limit_mb"]);
  return { ...parts, gpus: [appleGpu(cpu, ramBytes, wiredLimit)] };
}

/** This machine's processor, memory and GPUs. A probe that fails or hangs finds nothing. */
export async function detectMachine(): Promise<Machine> {
  const cpu = cpus()[0]?.model.trim() || process.arch;
  const ramBytes = usableRam();
  const [parts, nvidia] = await Promise.all([platformParts(cpu, ramBytes), nvidiaGpus(ramBytes)]);
  const cores = Math.min(parts.cores || Number.POSITIVE_INFINITY, availableParallelism());
  return { cpu, cores, ramBytes, gpus: [...nvidia, ...parts.gpus] };
}

/** Sizes in GB as memory is sold, that is in GiB. */
export interface Description {
  ram?: number;
  vram?: number;
  unified?: boolean;
  cores?: number;
}

function describedGpus({ vram, unified }: Description, ramBytes: number): Gpu[] {
  const gpu = { name: "GPU", vendor: "unknown", usedBytes: 0 } as const;
  const given = Math.round((vram ?? 0) * GIB);
  if (unified) return [{ ...gpu, kind: "unified", totalBytes: Math.min(ramBytes, given || unifiedShare(ramBytes)) }];
  return given ? [{ ...gpu, kind: "discrete", totalBytes: given }] : [];
}

/** Another machine when `ram` is given, which owes nothing to this one; otherwise this one with parts replaced. */
export async function describeMachine(description: Description, actual: () => Promise<Machine>): Promise<Machine> {
  const { ram, vram, unified, cores } = description;
  const base: Machine = ram
    ? { cpu: "CPU", cores: TYPICAL_CORES, ramBytes: Math.round(ram * GIB), gpus: [] }
    : await actual();
  const gpus = vram === undefined && !unified ? base.gpus : describedGpus(description, base.ramBytes);
  return { ...base, cores: cores ?? base.cores, gpus };
}
