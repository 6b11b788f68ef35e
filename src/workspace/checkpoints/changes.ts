import { resolve } from "node:path";
import { isSecretPath } from "../../guard/secrets.ts";
import { unifiedDiff } from "../diff.ts";
import { isBinary } from "../edit/bytes.ts";
import { loaded } from "../files.ts";
import { isFolder, sameEntry } from "./scan.ts";
import type { Change, Entry, Store } from "./store.ts";

const MAX_DIFFED_BYTES = 2_000_000;

/** Each file's change from first to last, by path. */
export function netChanges(changes: readonly Change[]): Change[] {
  const file = (entry: Entry | undefined) => (isFolder(entry) ? undefined : entry);
  const net = new Map<string, Change>();
  for (const change of changes) {
    const { path, before } = net.get(change.path) ?? change;
    net.set(path, { path, before: file(before), after: file(change.after) });
  }
  return [...net.values()]
    .filter(({ before, after }) => !sameEntry(before, after))
    .sort((a, b) => (a.path < b.path ? -1 : 1));
}

function diffOf(store: Store, { path, before, after }: Change): string {
  const note = (text: string) => `${unifiedDiff(path, before && "", after && "")}(${text})\n`;
  if (isSecretPath(resolve(store.project, path))) return note("secret file, not shown");
  if ([before, after].some((entry) => entry && (!entry.hash || entry.size > MAX_DIFFED_BYTES)))
    return note("too large to show");
  if (before?.hash === after?.hash) return note("only the mode changed");
  const contents = [before, after].map((entry) => entry && store.content(entry));
  if (contents.some((bytes) => bytes && isBinary(bytes))) return note("binary file");
  const [old, now] = contents.map((bytes) => bytes && loaded(path, bytes).text);
  return old === now ? note("only line ends, encoding or notebook metadata changed") : unifiedDiff(path, old, now);
}

/** A unified diff for a person to read. */
export function diffChanges(store: Store, changes: readonly Change[]): string {
  return netChanges(changes)
    .map((change) => diffOf(store, change))
    .join("");
}
