import { GIB, type Gpu, MIB } from "./types.ts";

export const NVIDIA_QUERY = ["--query-gpu=name,memory.total,memory.used", "--format=csv,noheader,nounits"];

/** Parts whose GPU shares the system's RAM. They report no memory, or only a small carve-out. GB100 is not one. */
const UNIFIED = /\b(GB10|Thor|Orin|N1X|nvgpu)\b/i;

/** One GPU a line. `[N/A]` and `[Insufficient Permissions]` mean that the size is unknown. */
export function parseNvidia(output: string, ramBytes: number): Gpu[] {
  return output.split(/\r?\n/).flatMap((line): Gpu[] => {
    const [, name, total, used] = /^(.+),\s*(\d+|\[.*\]),\s*(\d+|\[.*\])\s*$/.exec(line) ?? [];
    if (!name) return [];
    if (UNIFIED.test(name)) {
      return [{ name, vendor: "nvidia", kind: "unified", totalBytes: Math.max(0, ramBytes - 2 * GIB), usedBytes: 0 }];
    }
    const bytes = (mebibytes?: string) => (Number(mebibytes) || 0) * MIB;
    return [{ name, vendor: "nvidia", kind: "discrete", totalBytes: bytes(total), usedBytes: bytes(used) }];
  });
}
