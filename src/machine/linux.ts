import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { systemFile } from "./ram.ts";
import { GIB, type Gpu } from "./types.ts";

const AMD = "0x1002";
const INTEL = "0x8086";
/** gfx1151, the one AMD APU that Ollama uses unasked. */
const STRIX_HALO = /^gfx_target_version 110501$/m;
const INTEL_BUILT_IN = /^PCI_SLOT_NAME=0000:00:02\.0$/m;

function folders(parent: string, pattern: RegExp): string[] {
  const names = existsSync(parent) ? readdirSync(parent) : [];
  return names.filter((name) => pattern.test(name)).map((name) => join(parent, name));
}

function amdGpu(device: string, strixHalo: boolean): Gpu {
  const number = (name: string) => Number(systemFile(join(device, name))) || 0;
  const vram = number("mem_info_vram_total");
  const own = { vendor: "amd", totalBytes: vram, usedBytes: number("mem_info_vram_used") } as const;
  // Only a card has memory chips of its own, and so a maker for them.
  const card = systemFile(join(device, "mem_info_vram_vendor")) !== undefined && vram > 2 * GIB;
  if (card) return { ...own, name: systemFile(join(device, "product_name")) || "AMD Radeon", kind: "discrete" };
  if (!strixHalo) return { ...own, name: "AMD Radeon graphics", kind: "integrated" };
  // A large carve-out is hidden from the system, so it adds to RAM as a card's memory does. GTT is a share of RAM.
  if (vram >= 16 * GIB) return { ...own, name: "AMD Strix Halo", kind: "discrete" };
  return { ...own, name: "AMD Strix Halo", kind: "unified", totalBytes: number("mem_info_gtt_total"), usedBytes: 0 };
}

function intelGpu(device: string): Gpu {
  const gpu = { vendor: "intel", totalBytes: 0, usedBytes: 0 } as const;
  if (INTEL_BUILT_IN.test(systemFile(join(device, "uevent")) ?? "")) {
    return { ...gpu, name: "Intel graphics", kind: "integrated" };
  }
  const size =
    systemFile(join(device, "tile0/physical_vram_size_bytes")) ?? systemFile(join(device, "../lmem_total_bytes"));
  return { ...gpu, name: "Intel Arc", kind: "discrete", totalBytes: Number(size) || 0 };
}

/** AMD and Intel GPUs from sysfs. systeminformation gives a PCI region's size there, often 256 MB. */
export function linuxGpus(root = "/"): Gpu[] {
  const strixHalo = folders(join(root, "sys/class/kfd/kfd/topology/nodes"), /^\d+$/).some((node) =>
    STRIX_HALO.test(systemFile(join(node, "properties")) ?? ""),
  );
  return folders(join(root, "sys/class/drm"), /^card\d+$/).flatMap((card) => {
    const device = join(card, "device");
    const vendor = systemFile(join(device, "vendor"));
    if (vendor === AMD) return [amdGpu(device, strixHalo)];
    return vendor === INTEL ? [intelGpu(device)] : [];
  });
}

/** Physical cores: the threads of one core name the same siblings. 0 where sysfs does not tell. */
export function linuxCores(root = "/"): number {
  const siblings = folders(join(root, "sys/devices/system/cpu"), /^cpu\d+$/).flatMap(
    (cpu) => systemFile(join(cpu, "topology/thread_siblings_list")) ?? [],
  );
  return new Set(siblings).size;
}
