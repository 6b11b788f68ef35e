import type { RunContext } from "../../agent/tool.ts";
import { SatyrnError } from "../../base/errors.ts";
import { clipped } from "../../base/text.ts";
import type { Guard } from "../../guard/types.ts";
import type { ProjectFiles } from "../../workspace/files.ts";
import { page } from "../../workspace/read.ts";
import { missingFile } from "../file-action.ts";
import { type Location, type Markup, type Position, pathOf, uriOf } from "./protocol.ts";
import { type LanguageServer, textAt } from "./server.ts";

/** A name's first mention may be in a comment or a string, where a server has nothing to say. */
const MOST_TRIES = 8;

export interface Question {
  action: string;
  path: string;
  symbol: string;
  line?: number;
}

/** Where a name stands in a text, nearest to `line` first. Models cannot count columns, and miscount lines. */
function mentions(text: string, symbol: string, line = 1): Position[] {
  const name = symbol
    .replace(/\(.*/s, "")
    .match(/[\p{L}\d_$]+/gu)
    ?.at(-1);
  const found = text.split("\n").flatMap((row, at) => {
    const words = name && row.includes(name) ? [...row.matchAll(/[\p{L}\d_$]+/gu)] : [];
    return words.filter(([word]) => word === name).map(({ index }) => ({ line: at, character: index }));
  });
  return found.sort((a, b) => Math.abs(a.line + 1 - line) - Math.abs(b.line + 1 - line));
}

/** Each place as path:line, with the line's text where the model may read that file. */
async function listed(locations: Location[], files: ProjectFiles, guard: Guard, budget: number): Promise<string> {
  const places = locations.map((each) =>
    "uri" in each
      ? { path: pathOf(each.uri), line: each.range.start.line }
      : { path: pathOf(each.targetUri), line: each.targetSelectionRange.start.line },
  );
  const texts = new Map<string, string[] | undefined>();
  const rows = new Set<string>();
  for (const { path, line } of places.slice(0, budget)) {
    if (!texts.has(path)) {
      const { verdict } = await guard.judge("read", [{ kind: "read", path }]);
      texts.set(path, verdict === "allow" ? textAt(files, path)?.split("\n") : undefined);
    }
    const text = clipped(texts.get(path)?.[line] ?? "", 160);
    rows.add(`${files.relative(path)}:${line + 1}${text && `: ${text}`}`);
  }
  const { text, last } = page([...rows], 1, budget - 20);
  return last < rows.size ? `${text}\n[${places.length} in all.]` : text;
}

export async function answer(
  { action, path, symbol, line }: Question,
  { server, files, guard }: { server: LanguageServer; files: ProjectFiles; guard: Guard },
  { signal, budget }: RunContext,
): Promise<string> {
  const text = files.text(path);
  if (text === undefined) throw await missingFile(files, path);
  const positions = mentions(text, symbol, line).slice(0, MOST_TRIES);
  if (positions.length === 0)
    throw new SatyrnError(`${files.relative(path)} has no ${symbol}.`, "Name a file that uses it.");
  const client = await server.current(signal);
  client.show(path, text);
  for (const position of positions) {
    const params = { textDocument: { uri: uriOf(path) }, position, context: { includeDeclaration: true } };
    const result = await client.request<unknown>(`textDocument/${action}`, params, signal);
    const said =
      action === "hover"
        ? [(result as { contents?: Markup | Markup[] } | undefined)?.contents ?? []]
            .flat()
            .map((part) => (typeof part === "string" ? part : part.value))
            .join("\n")
            .replace(/^```.*\n?/gm, "")
        : await listed([(result as Location | Location[] | undefined) ?? []].flat(), files, guard, budget);
    if (said.trim()) return said.trim();
  }
  return `The language server has no ${action} for ${symbol}.`;
}
