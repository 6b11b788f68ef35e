import { listFiles } from "../../workspace/search.ts";
import { isGuided } from "../guide/guide.ts";
import type { Parts } from "../parts.ts";
import { Attacher, fenced } from "./attach.ts";
import { fileList, instructions } from "./briefing.ts";

/** What is known about a request before the model sees it. */
export interface Briefed {
  listed: string[];
  attacher: Attacher;
  /** What goes before the request's own words. */
  context: string[];
}

/** What holds for the whole conversation, and so comes through a compaction. */
export function standingContext({ files, speaker, extensions }: Parts): string {
  const texts = [
    instructions(files.folder, Math.floor(speaker.window / 8)),
    ...extensions.map(({ context }) => context),
  ];
  return texts.filter(Boolean).join("\n\n");
}

export function attacherFor(request: string, parts: Parts, listed: readonly string[], signal: AbortSignal): Attacher {
  const { files, guard, speaker, history } = parts;
  const guided = isGuided(speaker.model.info);
  const budget = speaker.budget(guided ? 25 : 90, 0.3);
  // A small model copies all that it is shown, so it is shown less.
  const wholeUpTo = guided ? 0 : speaker.budget(30, 0.15);
  return new Attacher(request, {
    files,
    guard,
    listed,
    budget,
    wholeUpTo,
    hasShown: (lines) => history.hasShown(lines),
    signal,
  });
}

/** The attachments as the model reads them. A file that it gets whole counts as seen. */
export function handOver(attacher: Attacher, { files }: Parts, from = 0): string[] {
  const found = attacher.found.slice(from);
  for (const { path, isWhole } of found) if (isWhole) files.markSeen(files.resolve(path));
  return found.filter(({ text }) => text).map(fenced);
}

/** Gathers what the model would otherwise spend turns on. The order suits a warm-up: what is known first comes first. */
export async function brief(request: string, parts: Parts, signal: AbortSignal): Promise<Briefed> {
  const { files, history, speaker, person } = parts;
  const listed = await listFiles(files.folder, { signal });
  const attacher = attacherFor(request, parts, listed, signal);
  await attacher.addNamed();
  await attacher.addDefining();
  if (history.messages.length > 0) return { listed, attacher, context: [] };
  const guided = isGuided(speaker.model.info);
  // A person's typing hides the time that the list takes to read. A small model makes no use of it once it has the files.
  const needsList = person || !guided || attacher.found.length + attacher.named.missing.length === 0;
  const list = needsList ? fileList(listed, guided ? 60 : Math.min(400, speaker.budget(8, 0.04))) : "";
  return { listed, attacher, context: [standingContext(parts), list].filter(Boolean) };
}
