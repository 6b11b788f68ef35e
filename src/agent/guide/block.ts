// One fenced block for one file: how it is opened for the model, and where it is ended.
import { linesOf } from "../../workspace/read.ts";
import { marginOf } from "../../workspace/source/merge-lines.ts";
import { flatten, type Item } from "../../workspace/source/outline.ts";
import { mentions } from "../../workspace/source/words.ts";

export interface Target {
  path: string;
  /** Undefined for a file that is yet to be made. */
  text?: string;
  items: Item[];
  /** The part that is to change, where that is known. */
  item?: Item;
  /** Whether the model may still choose another name than the item's. */
  isGuess?: boolean;
  /** Set for a function that is yet to be written. `item` is then one like it. */
  newName?: string;
}

const BODY_ENDS = /^[})\]]+;?$|^end$/;

/** The start of the part that is to change, under its class line, so that the model copies nothing above it. */
export function headOf({ text = "", items, item, isGuess, newName }: Target): string {
  if (!item || item.members) return "";
  const lines = linesOf(text);
  const owners = flatten(items).filter(({ members }) => members && flatten(members).includes(item));
  const at = lines.findIndex((line, index) => index >= item.start && !/^\s*@/.test(line) && mentions(line, item.name));
  const line = lines[at] ?? "";
  const name = new RegExp(`(?<![\\w$])${item.name.replace(/[^\p{L}\d_]/gu, "\\$&")}(?![\\w$])`, "u").exec(line);
  if (!name) return "";
  const head = (line.slice(0, name.index) + (isGuess ? "" : (newName ?? item.name))).trimEnd();
  return [...owners.flatMap(({ start, body }) => lines.slice(start, body)), head].join("\n");
}

/** The head up to the opening of its docstring, and with all of that. A model that gets so far is only copying. */
export function documentedHead(target: Target, head: string): { start: string; whole: string } | undefined {
  const { text = "", item } = target;
  if (!item || target.newName || item.code === item.body || !head) return undefined;
  const lines = linesOf(text);
  const header = [
    ...head.split("\n").slice(0, -1),
    ...lines.slice(item.start, item.body).filter((line) => !/^\s*@/.test(line)),
  ];
  const docstring = lines.slice(item.body, item.code);
  return {
    start: [...header, `${marginOf(docstring[0])}"""`].join("\n"),
    whole: `${[...header, ...docstring].join("\n")}\n`,
  };
}

/** The lines that close the classes which `head` opened, unless `code` has closed them. */
export function footOf(code: string, head: string): string {
  const reached = marginOf(code.split("\n").at(-1)).length;
  const open = head
    .split("\n")
    .slice(0, -1)
    .filter((line) => line.trimEnd().endsWith("{") && marginOf(line).length < reached);
  return open.reduceRight((foot, line) => `${foot}\n${marginOf(line)}}`, "");
}

/** Whether code calls a function that neither it nor the file has, which the model may be about to write. */
function needsMore(code: string, file: string): boolean {
  const called = [...code.matchAll(/(?<![.\w$])([a-z_][\w$]{5,}|this\.\w+|self\.\w+)\(/g)].map(([, name = ""]) => name);
  const isKnown = (name: string) =>
    mentions(file, name) || name in globalThis || /^(isinstance|enumerate|sorted|reversed|hasattr|getattr)$/.test(name);
  const defines = (name: string) =>
    new RegExp(`(def|function|const|fn|func|^) *${name.replaceAll("$", "\\$")}\\b.*[{:]$`, "m").test(code);
  return called.map((name) => name.replace(/^\w+\./, "")).some((name) => !isKnown(name) && !defines(name));
}

/**
 * The code up to the end of the part that `head` began, once the model has written past it. All that follows would be
 * copied or unasked for. Undefined while the part is still being written.
 */
export function wholePart(code: string, head: string, file: string): string | undefined {
  const lines = code.split("\n");
  const first = head.split("\n").length - 1;
  const margin = marginOf(lines[first]).length;
  let depth = 0;
  let inString = false;
  for (const [at, line] of lines.entries()) {
    if (at < first || !line.trim()) continue;
    const isOutside = at > first && !inString && marginOf(line).length <= margin;
    const isLast = at === lines.length - 1;
    const closes = /^\s*[})\]]/.test(line) || BODY_ENDS.test(line.trim());
    const upTo = (end: number) => lines.slice(0, end).join("\n").trimEnd();
    if (isOutside && !closes && depth <= 0 && !/^\s*(\{|#|\/\/)/.test(line) && !needsMore(upTo(at), file))
      return upTo(at);
    const bare = line.replace(/"""|'''|(["'`])(?:\\.|(?!\1).)*\1|\s(#|\/\/) .*/g, (found) =>
      /^("""|''')$/.test(found) ? "`" : "",
    );
    if (bare.split("`").length % 2 === 0) inString = !inString;
    else if (!inString) depth += (bare.match(/[({[]/g)?.length ?? 0) - (bare.match(/[)}\]]/g)?.length ?? 0);
    if (isOutside && depth <= 0 && !isLast && BODY_ENDS.test(line.trim()) && !needsMore(upTo(at + 1), file))
      return upTo(at + 1);
  }
  return undefined;
}
