// The tools that rename and remove a definition, in every file that has it.

import type { Tool } from "../agent/tool.ts";
import { SatyrnError } from "../base/errors.ts";
import type { Guard } from "../guard/types.ts";
import { type ProjectFiles, statOf } from "../workspace/files.ts";
import { defines, usesOf } from "../workspace/source/definers.ts";
import { grammarOf } from "../workspace/source/parser.ts";
import { removeFrom, renameIn } from "../workspace/source/refactor.ts";
import { mentions, ownName } from "../workspace/source/words.ts";
import { rewriteAction, specOf } from "./file-action.ts";
import { mayQuote } from "./quoting.ts";

const BY_HAND = "Change the lines themselves instead.";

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
      return rewriteAction(files, path, async ({ text }) => {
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

export function removeTool(files: ProjectFiles, guard: Guard): Tool {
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
      const action = rewriteAction(files, path, async ({ text }) => {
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
            const isShown = await mayQuote(guard, "read", files.resolve(path));
            places.push(`${path}:${line}${isShown ? `: ${text.trim()}` : ""}`);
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
