import { readdirSync } from "node:fs";
import type { RunContext, Tool } from "../agent/tool.ts";
import { SatyrnError } from "../base/errors.ts";
import { formatBytes, plural } from "../base/text.ts";
import { type LoadedFile, MAX_FILE_BYTES, type ProjectFiles, statOf } from "../workspace/files.ts";
import { linesOf, page, textFrom } from "../workspace/read.ts";
import { explained, missingFile, specOf } from "./file-action.ts";

/** Tokens set aside for the line that says how to read on. */
const FOOTER = 30;

interface Window {
  /** The first line, from 1. A negative one counts from the end. */
  offset: number;
  limit: number;
}

function paged(all: readonly string[], { offset, limit }: Window, budget: number, noun: string) {
  const first = offset < 0 ? Math.max(all.length + offset + 1, 1) : offset;
  if (first > all.length) throw new SatyrnError(`Offset ${first} is past the end: it has ${plural(all.length, noun)}.`);
  const { text, last, cut } = page(all.slice(first - 1, first - 1 + limit), first, budget - FOOTER);
  const more = last < all.length ? ` Next: offset ${last + 1}.` : "";
  const footer = first > 1 || more ? `\n[${noun}s ${first}-${last} of ${all.length}.${more}]` : "";
  return { content: text + footer, first, last, cut };
}

function readFolder(path: string, window: Window, budget: number): string {
  const names = readdirSync(path, { withFileTypes: true }).map(
    (entry) => entry.name + (entry.isDirectory() ? "/" : ""),
  );
  return names.length === 0 ? "[empty folder]" : `[folder]\n${paged(names.sort(), window, budget - 4, "name").content}`;
}

export function readTool(files: ProjectFiles): Tool {
  /** How far each file has been read without a gap. Only a file that was read to its end counts as seen. */
  const progress = new Map<string, number>();

  function readLoaded(path: string, file: LoadedFile, window: Window, budget: number): string {
    const lines = linesOf(file.text);
    if (file.text.trim() === "") {
      files.markSeen(path, file.bytes);
      return "[empty file]";
    }
    const { content, first, last, cut } = paged(lines, window, budget, "line");
    if (!cut && first <= (progress.get(path) ?? 0) + 1) {
      progress.set(path, last < lines.length ? last : 0);
      if (last === lines.length) files.markSeen(path, file.bytes);
    }
    return content.trim() === "" ? "[blank line]" : content;
  }

  async function readHuge(path: string, size: number, { offset, limit }: Window, { budget, signal }: RunContext) {
    files.requireText(path, Buffer.from(await textFrom(path, 1, 8000, signal)), size);
    if (offset < 0) throw new SatyrnError(`The file is ${formatBytes(size)}.`, "Use tail to see its end.");
    const lines = linesOf(await textFrom(path, offset, budget * 64 + 4096, signal));
    if (lines.length === 0) throw new SatyrnError(`Offset ${offset} is past the end.`);
    const { text, last } = page(lines.slice(0, limit), offset, budget - FOOTER);
    return `${text}\n[lines ${offset}-${last} of a ${formatBytes(size)} file. Next: offset ${last + 1}.]`;
  }

  async function read(path: string, window: Window, context: RunContext): Promise<string> {
    const stats = statOf(path);
    if (stats?.isDirectory()) return readFolder(path, window, context.budget);
    if (stats?.isFile() && stats.size > MAX_FILE_BYTES) return readHuge(path, stats.size, window, context);
    const file = files.load(path);
    if (!file) throw await missingFile(files, path);
    return readLoaded(path, file, window, context.budget);
  }

  return {
    spec: specOf("read", { path: "string", offset: "integer", limit: "integer" }, ["path"]),
    listed: true,
    prepare(args) {
      const path = files.resolve(String(args.path));
      const name = files.relative(path);
      const limit = Math.trunc(Number(args.limit));
      const window = { offset: Math.trunc(Number(args.offset)) || 1, limit: limit > 0 ? limit : Infinity };
      return {
        effects: [{ kind: "read", path }],
        summary: window.offset === 1 ? name : `${name}:${window.offset}`,
        run: async (context) => ({ content: await explained(name, () => read(path, window, context)) }),
      };
    },
  };
}
