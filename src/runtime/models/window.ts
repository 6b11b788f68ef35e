import { readRecord, writeRecord } from "../../base/files.ts";
import { findEntry, nameKey } from "../../config/catalog.ts";
import { runtimePath } from "../../config/paths.ts";
import { loadSettings } from "../../config/settings.ts";
import { findInstalled } from "./store.ts";

/** The window settled on for a model, so that every later command uses the same number. */
export interface SettledWindow {
  context: number;
  /** The manifest and server that loaded it; absent while it is only a prediction. */
  confirmedWith?: string;
  /** For a window that was stepped down: when to try the longer one again, since the shortage may have passed. */
  until?: number;
}

type Windows = Record<string, Record<string, SettledWindow>>;

const recordPath = () => runtimePath("windows.json");
const stored = () => readRecord<{ windows: Windows }>(recordPath())?.windows ?? {};

/** `asked` is the window that the person named; undefined leaves it to satyrn. */
export function settledWindow(name: string, asked: number | undefined): SettledWindow | undefined {
  const settled = stored()[nameKey(name)]?.[asked ?? "auto"];
  return settled?.until && settled.until < Date.now() ? undefined : settled;
}

export function settleWindow(name: string, asked: number | undefined, window: SettledWindow): void {
  const windows = stored();
  windows[nameKey(name)] = { ...windows[nameKey(name)], [asked ?? "auto"]: window };
  writeRecord(recordPath(), { windows });
}

export function forgetWindows(name: string): void {
  const { [nameKey(name)]: forgotten, ...windows } = stored();
  if (forgotten) writeRecord(recordPath(), { windows });
}

/** The default model by the server's name for it, and its window unless that is yet to be chosen. Needs no server. */
export function defaultModel(
  { model, context } = loadSettings(),
): { name: string; context: number | undefined } | undefined {
  if (!model) return undefined;
  const name = findInstalled(model)?.name ?? findEntry(model)?.name ?? model;
  return { name, context: settledWindow(name, context)?.context ?? context };
}
