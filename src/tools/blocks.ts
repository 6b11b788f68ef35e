import type { Action, CallContext, Tool } from "../agent/tool.ts";
import { SatyrnError } from "../base/errors.ts";
import type { Guard } from "../guard/types.ts";
import { withContent } from "../workspace/edit/apply.ts";
import { type LoadedFile, type ProjectFiles, statOf } from "../workspace/files.ts";
import { linesOf, page } from "../workspace/read.ts";
import { defines, usesOf } from "../workspace/source/definers.ts";
import { mergeBlock } from "../workspace/source/merge.ts";
import { grammarOf } from "../workspace/source/parser.ts";
import { removeFrom, renameIn } from "../workspace/source/refactor.ts";
import { mentions, ownName } from "../workspace/source/words.ts";
import { changeAction, specOf } from "./file-action.ts";

const BY_HAND = "Change the lines themselves instead.";

/** An action that gives an existing file the text that `rewrite` makes of it. */
function rewriting(
  files: ProjectFiles,
  path: string,
  rewrite: (file: LoadedFile, budget: number) => Promise<string>,
): Action {
  return changeAction(files, path, async (file, budget) => {
    if (!file) throw new SatyrnError(`${files.relative(path)} does not exist.`);
    return { bytes: withContent(path, file, await rewrite(file, budget)), known: files.isCurrent(path, file.bytes) };
  });
}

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
      return rewriting(files, path, async (file, budget) => {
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

/** One call for each file that `rewrite` would change. A name is changed everywhere, or its users would break. */
async function eachFile(
  files: ProjectFiles,
  name: string,
  args: object,
  rewrite: (path: string, text: string) => Promise<string>,
) {
  const calls: Record<string, unknown>[] = [];
  for (const path of new Set((await usesOf(files, name)).map((hit) => hit.path))) {
    try {
      const text = files.text(files.resolve(path)) ?? "";
      if ((await rewrite(path, text)) !== text) calls.push({ ...args, path });
    } catch {
      // The call itself will say what is wrong with this file.
      calls.push({ ...args, path });
    }
  }
  return calls;
}

/** A model may take these tools for ones that move and delete files, and `a.py` would then mean the name `py`. */
function areNames(files: ProjectFiles, ...given: unknown[]): boolean {
  const isName = (name: string) =>
    /^[\p{L}_$][\p{L}\d_$.]*$/u.test(name) && !(name.includes(".") && (grammarOf(name) || statOf(files.resolve(name))));
  return given.map(String).every(isName);
}

function requireNames(files: ProjectFiles, ...given: unknown[]): void {
  if (!areNames(files, ...given))
    throw new SatyrnError("Not changed: this takes a name in code.", "For a file, use the shell.");
}

function placeOf(files: ProjectFiles, path: unknown, name: string): string {
  if (typeof path !== "string") throw new SatyrnError(`No code defines ${name}.`, BY_HAND);
  return files.resolve(path);
}

export function renameTool(files: ProjectFiles): Tool {
  return {
    spec: specOf("rename", { old: "string", new: "string", path: "string" }, ["old", "new"]),
    listed: true,
    async expand(args) {
      if (!areNames(files, args.old, args.new)) return [];
      const [old, name] = [ownName(args.old), ownName(args.new)];
      const calls = await eachFile(files, old, args, (path, text) => renameIn(path, text, old, name));
      // A name that several files define is several things: the path then says which one is meant.
      return typeof args.path === "string" && (await isDefinedApart(files, old, calls)) ? [args] : calls;
    },
    prepare(args) {
      requireNames(files, args.old, args.new);
      const [old, name] = [ownName(args.old), ownName(args.new)];
      const path = placeOf(files, args.path, old);
      return rewriting(files, path, async ({ text }) => {
        if (!mentions(text, old)) throw new SatyrnError(`${files.relative(path)} has no ${old}.`);
        if ((await renameIn(path, text, name, "")) !== text && (await defines(path, text, name))) {
          throw new SatyrnError(`${files.relative(path)} already defines ${name}.`);
        }
        return renameIn(path, text, old, name);
      });
    },
  };
}

async function isDefinedApart(files: ProjectFiles, name: string, calls: Record<string, unknown>[]): Promise<boolean> {
  const paths = calls.map(({ path }) => files.resolve(String(path)));
  return (
    (await Promise.all(paths.map((path) => defines(path, files.text(path) ?? "", name)))).filter(Boolean).length !== 1
  );
}

export function removeTool(files: ProjectFiles, guard?: Guard): Tool {
  return {
    spec: specOf("remove", { name: "string", path: "string" }, ["name"]),
    listed: false,
    async expand(args) {
      if (!areNames(files, args.name)) return [];
      const name = ownName(args.name);
      const calls = await eachFile(files, name, args, (path, text) => removeFrom(path, text, name));
      if (await isDefinedApart(files, name, calls)) return [args];
      return calls.map((call, index) => (index < calls.length - 1 ? { ...call, more: true } : call));
    },
    prepare(args) {
      requireNames(files, args.name);
      const name = ownName(args.name);
      const path = placeOf(files, args.path, name);
      const action = rewriting(files, path, async ({ text }) => {
        const rest = await removeFrom(path, text, name);
        if (rest === text) throw new SatyrnError(`${files.relative(path)} does not define ${name}.`, BY_HAND);
        return rest;
      });
      return {
        ...action,
        async run(context) {
          const result = await action.run(context);
          const left = args.more
            ? []
            : (await usesOf(files, name, 5)).filter(({ text }) => !/^\s*(#|\/\/|\*)/.test(text));
          if (left.length === 0) return result;
          const places: string[] = [];
          for (const { path, line, text } of left.slice(0, 5)) {
            const ruling = await guard?.judge("read", [{ kind: "read", path: files.resolve(path) }]);
            places.push(`${path}:${line}${!ruling || ruling.verdict === "allow" ? `: ${text.trim()}` : ""}`);
          }
          return {
            ...result,
            unfinished: true,
            content: [result.content, `${name} is still used:`, ...places].join("\n"),
          };
        },
      };
    },
  };
}
