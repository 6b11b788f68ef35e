import { join } from "node:path";
import type { CallContext, Extension, Tool } from "../../agent/tool.ts";
import { SatyrnError } from "../../base/errors.ts";
import { isInside } from "../../base/files.ts";
import { estimateTokens } from "../../base/text.ts";
import { realPath } from "../../guard/paths.ts";
import type { Guard } from "../../guard/types.ts";
import { ProjectFiles, statOf } from "../../workspace/files.ts";
import { missingFile, specOf } from "../file-action.ts";
import { mayQuote } from "../quoting.ts";
import type { Passage } from "./store.ts";

const MOST_HITS = 6;
/** The rest are only named: a passage takes a laptop ten seconds to read. */
const MOST_QUOTED = 2;

function describe(hits: readonly Passage[], budget: number, context: CallContext): string {
  const places = hits.map(({ path, start, end, title }) => `${path}:${start}-${end} ${title}`.trim());
  let left = budget - estimateTokens(places.join("\n"));
  const quoted = hits.slice(0, MOST_QUOTED).map(({ text }) => {
    if (context.hasShown(text.split("\n"))) return " (shown above)";
    left -= estimateTokens(text);
    return left > 0 ? `\n${text}\n` : "";
  });
  return places.map((place, at) => place + (quoted[at] ?? "")).join("\n");
}

function searchTool(root: string, files: ProjectFiles, guard: Guard): Tool {
  const real = new ProjectFiles(realPath(files.folder));
  return {
    spec: {
      ...specOf("codebase_search", { query: "string", path: "string" }, ["query"]),
      description: "Find code by what it does, in plain words.",
    },
    listed: true,
    prepare(args, context) {
      const text = String(args.query);
      const path = files.resolve(String(args.path ?? ""));
      return {
        effects: [{ kind: "read", path }],
        summary: [text, args.path].filter(Boolean).join(" "),
        async run({ budget, signal, onOutput }) {
          if (!statOf(path)) throw await missingFile(files, path);
          const within = realPath(path);
          if (!isInside(root, within)) throw new SatyrnError(`${files.relative(path)} is not in the index.`);
          const { searchIndex } = await import("./search.ts");
          const { hits, warning } = await searchIndex(root, { text, within, limit: MOST_HITS }, { signal });
          // It is for the person, who can do something about it.
          if (warning) onOutput(`${warning}\n`);
          const shown: Passage[] = [];
          for (const hit of hits) {
            const file = join(root, hit.path);
            // This conversation may have rules that the index's root lacks.
            if (await mayQuote(guard, "search", file)) shown.push({ ...hit, path: real.relative(file) });
          }
          return { content: describe(shown, budget, context).trim() || "No matches." };
        },
      };
    },
  };
}

export function indexExtension(root: string, files: ProjectFiles, guard: Guard): Extension {
  return { tools: [searchTool(root, files, guard)] };
}
