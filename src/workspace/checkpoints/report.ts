import { printable } from "../../base/text.ts";
import type { Outcome } from "./restore.ts";

export interface Report extends Outcome {
  action: "undo" | "redo";
  /** The request that the turn answered. */
  label: string;
}

const NAMED = 8;

function named(paths: readonly string[]): string {
  const files = paths.filter((path) => !path.endsWith("/"));
  const shown = files.length > 0 ? files : paths;
  return shown.slice(0, NAMED).join(", ") + (shown.length > NAMED ? ` and ${shown.length - NAMED} more` : "");
}

/** A report in a few lines, safe to print. */
export function describeReport({ action, label, restored, removed, merged, left }: Report): string {
  const lists = { Restored: restored, Removed: removed, "Restored around your later edits": merged };
  const done = Object.entries(lists).flatMap(([verb, paths]) => (paths.length > 0 ? [`${verb}: ${named(paths)}`] : []));
  const verb =
    left.length > 0
      ? `${done.length > 0 ? "Could only partly" : "Could not"} ${action}`
      : action === "undo"
        ? "Undid"
        : "Redid";
  const version = action === "undo" ? "earlier" : "turn's";
  const kept = left
    .slice(0, NAMED)
    .map(
      ({ path, reason, copy }) =>
        `Left ${path} as it is: ${reason}.${copy ? ` The ${version} version is in ${copy}` : ""}`,
    );
  if (left.length > NAMED) kept.push(`Left ${left.length - NAMED} more.`);
  return printable([`${verb} "${label}"`, ...done, ...kept].join("\n"));
}
