import type { CallContext, Tool } from "../agent/tool.ts";
import { SatyrnError } from "../base/errors.ts";
import { type ProjectFiles, statOf } from "../workspace/files.ts";
import { linesOf, page } from "../workspace/read.ts";
import { mergeBlock } from "../workspace/source/merge.ts";
import { rewriteAction } from "./file-action.ts";

/** Refuses to replace lines that the model has not seen, and shows them so that the next try lands. */
function requireShown(name: string, before: string, after: string, context: CallContext, budget: number): void {
  const kept = new Set(linesOf(after));
  const lines = linesOf(before);
  const lost = lines.filter((line) => !kept.has(line));
  if (context.hasShown(lost)) return;
  const unseen = lines.indexOf(lost.find((line) => !context.hasShown([line])) ?? "");
  const whole = page(lines, 1, budget - 50);
  const { text } = whole.last === lines.length ? whole : page(lines, Math.max(1, unseen - 5), budget - 50);
  throw new SatyrnError(`Not changed: you have not seen this part of ${name}.`, `${text}\n[Send the change again.]`);
}

/** Lets `write` take a block that holds only part of an existing file. */
export function mergingWrite(write: Tool, files: ProjectFiles): Tool {
  /** Blocks that had nothing in common with their file. Sent again, such a block replaces it. */
  const questioned = new Set<string>();
  return {
    ...write,
    prepare(args, context) {
      const path = files.resolve(String(args.path));
      const name = files.relative(path);
      const block = String(args.content);
      if (!context.partial || !statOf(path)) return write.prepare(args, context);
      const isMeant = questioned.has(name + block);
      return rewriteAction(files, path, async (file, budget) => {
        const merged = await mergeBlock(name, file.text, block, context.request);
        if (!files.isCurrent(path, file.bytes)) requireShown(name, file.text, merged ?? block, context, budget);
        if (merged !== undefined || isMeant) return merged ?? block;
        questioned.add(name + block);
        throw new SatyrnError(
          `Not changed: the block shares no line with ${name}.`,
          "To add to the file, include a line next to the place. To replace all of it, send the same block again.",
        );
      });
    },
  };
}
