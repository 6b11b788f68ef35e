import { formatBytes, plural, printable } from "../base/text.ts";
import { GIB, type Gpu, type Machine } from "../machine/types.ts";

/** Memory in the gigabytes that it is sold by. */
const sold = (bytes: number) => `${Number((bytes / GIB).toFixed(1))} GB`;

export function gpuText({ name, kind, totalBytes, usedBytes }: Gpu): string {
  if (kind === "integrated") return `${name} (integrated, so not used)`;
  if (!totalBytes) return `${name} (memory unknown)`;
  if (kind === "unified") return `${name} (up to ${sold(totalBytes)} of the RAM)`;
  return `${name} (${sold(totalBytes)}${usedBytes > GIB / 10 ? `, ${sold(usedBytes)} in use` : ""})`;
}

export function machineText({ cores, ramBytes, gpus, diskBytes }: Machine): string {
  const parts = [
    `${sold(ramBytes)} of RAM`,
    plural(cores, "core"),
    ...(gpus.length > 0 ? gpus.map(gpuText) : ["no GPU"]),
  ];
  if (diskBytes !== undefined) parts.push(`${formatBytes(diskBytes)} of free disk`);
  return printable(parts.join(", "));
}
