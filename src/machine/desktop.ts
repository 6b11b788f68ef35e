import { GIB, type Gpu, MIB } from "./types.ts";

/** Metal's share of unified memory, on the safe side of what Macs report. */
export function unifiedShare(ramBytes: number): number {
  return Math.floor(ramBytes * (ramBytes > 36 * GIB ? 3 / 4 : 2 / 3));
}

/** `wiredLimit` is the output of `sysctl -n iogpu.wired_limit_mb`, which is 0 unless the owner has set it. */
export function appleGpu(name: string, ramBytes: number, wiredLimit: string): Gpu {
  const totalBytes = Number(wiredLimit) * MIB || unifiedShare(ramBytes);
  return { name, vendor: "apple", kind: "unified", totalBytes, usedBytes: 0 };
}

export function vendorOf(name: string): Gpu["vendor"] {
  if (/nvidia|cuda/i.test(name)) return "nvidia";
  if (/\bamd\b|radeon|rocm/i.test(name)) return "amd";
  if (/intel/i.test(name)) return "intel";
  return /apple|metal/i.test(name) ? "apple" : "unknown";
}

const WINDOWS_CARD = /\b(RX|PRO|VII)\b(?!.*\bVega \d{1,2} Graphics)|\bArc\b.*\b[AB]\d{2,3}M?\b|\b80[456]0S\b/i;

/** AMD and Intel adapters among systeminformation's controllers, whose `vram` is in MiB. nvidia-smi gives the rest. */
export function windowsGpus(controllers: readonly { model: string; vram: number | null }[]): Gpu[] {
  return controllers.flatMap(({ model, vram }): Gpu[] => {
    const vendor = vendorOf(model);
    if (vendor !== "amd" && vendor !== "intel") return [];
    const kind = WINDOWS_CARD.test(model) ? "discrete" : "integrated";
    return [{ name: model, vendor, kind, totalBytes: (vram ?? 0) * MIB, usedBytes: 0 }];
  });
}
