import { vendorOf } from "./desktop.ts";
import type { Gpu } from "./types.ts";

const UNITS = ["B", "KiB", "MiB", "GiB", "TiB"];
/** A pool this much larger than RAM is a carve-out that the system cannot see. */
const CARVED_OUT = 1.1;

function bytesOf(text = ""): number {
  const [amount, unit = "B"] = text.split(" ");
  return Math.round((Number(amount) || 0) * 1024 ** UNITS.indexOf(unit));
}

function fieldsOf(line: string): Record<string, string | undefined> {
  const pairs = [...line.matchAll(/(\w+)=(?:"([^"]*)"|(\S*))/g)];
  return Object.fromEntries(pairs.map(([, key, quoted, bare]) => [key, quoted ?? bare]));
}

/** The GPUs that Ollama said it would use at its last start in `log`; undefined when it has not said. */
export function reportedGpus(log: string, ramBytes: number): Gpu[] | undefined {
  const devices = log
    .slice(Math.max(0, log.lastIndexOf('msg="Listening on')))
    .split("\n")
    .filter((line) => line.includes('msg="inference compute"'))
    .map(fieldsOf);
  if (devices.length === 0) return undefined;
  return devices
    .filter((device) => device.library !== "cpu")
    .map(({ library, description, type, total, available }) => {
      const totalBytes = bytesOf(total);
      const shared = library === "Metal" || (type === "iGPU" && totalBytes < ramBytes * CARVED_OUT);
      return {
        name: description || library || "GPU",
        vendor: vendorOf(`${description} ${library}`),
        kind: shared ? "unified" : "discrete",
        totalBytes,
        usedBytes: shared ? 0 : Math.max(0, totalBytes - bytesOf(available)),
      };
    });
}
