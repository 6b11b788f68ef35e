import { readRecord, writeRecord } from "../base/files.ts";
import { isLoopback } from "../base/http.ts";
import { findEntry, nameKey } from "../config/catalog.ts";
import { runtimePath } from "../config/paths.ts";

/** Tokens a second. */
export interface Speed {
  read: number;
  write: number;
  measured: boolean;
}

type Speeds = Record<string, Record<string, { read?: number; write?: number }>>;

/** A laptop without a GPU, for a model of 8 billion parameters. Guessing too slow only shortens tool output. */
const LAPTOP = { read: 20, write: 5, parameters: 8 };
const REMOTE = { read: 500, write: 40 };
const THIS_MACHINE = "local";

/** Loopback servers share one key, since satyrn's port can change and the hardware does not. */
function placeOf(url: string): string {
  return isLoopback(url) ? THIS_MACHINE : new URL(url).origin;
}

function stored(): Speeds {
  return readRecord<{ speeds: Speeds }>(runtimePath("speeds.json"))?.speeds ?? {};
}

function guess(url: string, model: string): { read: number; write: number } {
  if (!isLoopback(url)) return REMOTE;
  const shape = findEntry(model)?.shape;
  const lighter = shape ? Math.max(1, LAPTOP.parameters / shape.parameters) : 1;
  return { read: LAPTOP.read * lighter, write: LAPTOP.write * lighter };
}

/** How fast `model` runs at `url`: as last measured, or else a guess that takes no probe. */
export function speedOf(url: string, model: string): Speed {
  const known = stored()[placeOf(url)]?.[nameKey(model)];
  return { ...guess(url, model), ...known, measured: known?.read !== undefined };
}

/** Blends a measurement into the record, so that one odd request does not decide it. */
export function recordSpeed(url: string, model: string, sample: { read?: number; write?: number }): void {
  const speeds = stored();
  const place = speeds[placeOf(url)] ?? {};
  const known = { ...place[nameKey(model)] };
  for (const kind of ["read", "write"] as const) {
    const value = sample[kind];
    if (value && value > 0 && Number.isFinite(value)) known[kind] = Math.sqrt(value * (known[kind] ?? value));
  }
  writeRecord(runtimePath("speeds.json"), {
    speeds: { ...speeds, [placeOf(url)]: { ...place, [nameKey(model)]: known } },
  });
}

/** What has been measured on this machine, by `nameKey`. */
export function localSpeeds(): Map<string, { read?: number; write?: number }> {
  return new Map(Object.entries(stored()[THIS_MACHINE] ?? {}));
}
