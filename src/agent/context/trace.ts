// From a failure, or from code that was found, to the other places that it leads to.
import { linesOf } from "../../workspace/read.ts";
import { searchText } from "../../workspace/search.ts";
import { flatten, type Item, outline } from "../../workspace/source/outline.ts";
import { grammarOf } from "../../workspace/source/parser.ts";
import { namesIn } from "../../workspace/source/words.ts";
import { identifiersIn, TEST_FILE } from "./locate.ts";

const MOST_DEFINITIONS = 40;
const MOST_SETTINGS = 8;
const SETTINGS_FILES = "*.{ini,cfg,conf,toml,yaml,yml,json,properties}";

export interface Place {
  path: string;
  item: Item;
  code: string;
}

export interface Reader {
  folder: string;
  listed: readonly string[];
  /** Undefined for a file that the model may not see. */
  textOf(path: string): Promise<string | undefined>;
  signal: AbortSignal;
}

/** A file's parts, with a class standing for its members. */
export async function placesIn(path: string, reader: Reader): Promise<Place[]> {
  const text = (await reader.textOf(path)) ?? "";
  const lines = linesOf(text);
  const items = flatten((await outline(path, text))?.items ?? []).filter(({ members }) => !members);
  return items.map((item) => ({ path, item, code: lines.slice(item.start, item.end).join("\n") }));
}

/** The parts that hold the lines which some output points at, as `a.py", line 3` or `a.js:3`. */
export async function placesNamedBy(output: string, reader: Reader): Promise<Place[]> {
  const listed = new Set(reader.listed);
  const marks = [...output.matchAll(/(?:\.\/)?([^\s"'()]+\.\w+)(?:", line |:)(\d+)/g)].filter(([, path = ""]) =>
    listed.has(path),
  );
  const places: Place[] = [];
  for (const path of new Set(marks.map(([, each = ""]) => each))) {
    const lines = marks.filter((mark) => mark[1] === path).map((mark) => Number(mark[2]) - 1);
    places.push(
      ...(await placesIn(path, reader)).filter(({ item }) =>
        lines.some((line) => line >= item.start && line < item.end),
      ),
    );
  }
  return places;
}

/** The files of code, tests apart, that have any of these names. */
export async function codeNaming(patterns: string[], { folder, signal }: Reader): Promise<string[]> {
  const hits = await searchText(folder, { patterns, fixed: true, word: true, limit: 500, perFile: 1, signal });
  const paths = hits.map(({ path }) => path).filter((path) => grammarOf(path) && !TEST_FILE.test(path));
  return paths.slice(0, MOST_DEFINITIONS);
}

/** The project's functions that `code` calls. */
export async function calledBy(code: string, reader: Reader): Promise<Place[]> {
  const patterns = [...new Set(code.match(/[\p{L}_$][\w$]*(?=\()/gu))].slice(0, MOST_DEFINITIONS);
  const all = await Promise.all((await codeNaming(patterns, reader)).map((path) => placesIn(path, reader)));
  return all.flat().filter(({ item }) => item.kind === "definition" && patterns.includes(item.name));
}

/** The lines of settings files that give a value to a key which `code` quotes. */
export async function settingsFor(code: string, reader: Reader): Promise<string> {
  const quoted = [...code.matchAll(/["']([\w.-]+)["']|\.([a-z]\w+)\b(?!\()/g)].flatMap(([, key, member]) =>
    namesIn(key ?? member ?? ""),
  );
  const patterns = identifiersIn(quoted.join(" "));
  const query = {
    patterns,
    fixed: true,
    word: true,
    glob: SETTINGS_FILES,
    limit: MOST_SETTINGS,
    signal: reader.signal,
  };
  const lines: string[] = [];
  for (const { path, text } of await searchText(reader.folder, query)) {
    if ((await reader.textOf(path)) !== undefined) lines.push(`${path}: ${text.trim()}`);
  }
  return lines.join("\n");
}
