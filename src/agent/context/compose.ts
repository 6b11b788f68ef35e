import { listFiles } from "../../workspace/search.ts";
import { isLed } from "../guide/scope.ts";
import type { Parts } from "../parts.ts";
import { isGuided } from "../prompts.ts";
import { Attacher, fenced } from "./attach.ts";
import { fileList, instructions } from "./briefing.ts";
import { TEST_FILE } from "./locate.ts";

/** What is known about a request before the model sees it. */
export interface Briefed {
  listed: string[];
  attacher: Attacher;
  /** Whether the attachments and the list of files are left for the guide to show. */
  isHeldBack: boolean;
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

function attacherFor(request: string, parts: Parts, listed: readonly string[], signal: AbortSignal): Attacher {
  const { files, guard, speaker, history } = parts;
  const guided = isGuided(speaker.model.info);
  const budget = speaker.budget(guided ? 25 : 90, 0.3);
  // A small model copies all that it is shown, so it is shown less.
  const wholeUpTo = guided ? 0 : speaker.budget(10, 0.15);
  return new Attacher(request, {
    files,
    guard,
    listed,
    budget,
    wholeUpTo,
    isLean: guided,
    hasShown: (lines) => history.hasShown(lines),
    signal,
  });
}

/** The new attachments as the model reads them. A file that it gets whole counts as seen. */
export function handOver(attacher: Attacher, { files }: Parts): string[] {
  const found = attacher.found.filter(({ isHandedOver }) => !isHandedOver);
  for (const each of found) each.isHandedOver = true;
  for (const { path, isWhole } of found) if (isWhole) files.markSeen(files.resolve(path));
  return found.filter(({ text }) => text).map(fenced);
}

/** Gathers what the model would otherwise spend turns on. The order suits a warm-up: what is known first comes first. */
export async function brief(request: string, parts: Parts, signal: AbortSignal): Promise<Briefed> {
  const { files, history, person } = parts;
  const listed = await listFiles(files.folder, { signal });
  const attacher = attacherFor(request, parts, listed, signal);
  const led = isLed(request, parts);
  // What a failing test says is shorter than its file, so the guide adds the one or the other.
  await attacher.addNamed((path) => !led || !TEST_FILE.test(path));
  await attacher.addDefining();
  // A person's typing hides the time that reading takes. With nobody there, the guide shows only what turns out to be needed.
  const isHeldBack = !person && led;
  if (history.messages.length > 0) return { listed, attacher, isHeldBack, context: [] };
  const list = isHeldBack ? "" : listFor(listed, parts, !attacher.isLost && !person);
  return { listed, attacher, isHeldBack, context: [standingContext(parts), list].filter(Boolean) };
}

/** A model that has been given the files to work on needs only a glance at the rest. */
export function listFor(listed: readonly string[], { speaker }: Parts, isGlance = false): string {
  const budget = Math.min(400, speaker.budget(isGlance ? 2 : 8, 0.04));
  return fileList(listed, isGuided(speaker.model.info) ? 60 : budget);
}
