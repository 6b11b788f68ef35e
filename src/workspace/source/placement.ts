import { isPlaceholder } from "../edit/placeholder.ts";
import type { Item } from "./outline.ts";
import { isDefinition, type Merging, type Side } from "./side.ts";
import type { Splice } from "./splice.ts";

/** The file's parts that the block has just before and just after a new one. */
export interface Neighbours {
  previous?: Item;
  next?: Item;
}

/** The part that a new one goes after; undefined for the very top. */
function placeFor(item: Item, scope: Item[], { previous, next }: Neighbours, block: Side): Item | undefined {
  const firstCode = scope.findIndex(({ kind }) => kind !== "comment" && kind !== "import" && kind !== "value");
  const heading = scope.slice(0, firstCode < 0 ? undefined : firstCode);
  switch (item.kind) {
    case "import":
      return (
        heading.findLast(({ kind }) => kind === "import") ?? heading.slice(0, 1).find(({ kind }) => kind === "comment")
      );
    case "value":
      // Written after a definition, it may call that; written before one, it is a constant for it.
      return (
        previous ??
        (next || block.items.some(isDefinition) ? heading : scope).findLast(
          ({ kind }) => kind !== "main" && kind !== "exports",
        )
      );
    case "definition":
      if (previous && isDefinition(previous)) return previous;
      return next && isDefinition(next)
        ? scope[scope.indexOf(next) - 1]
        : (scope.findLast(isDefinition) ?? heading.at(-1));
    case "comment":
      return previous;
    default:
      return item.kind === "statement" && previous?.kind === "statement" ? previous : scope.at(-1);
  }
}

/** The blank lines that this file puts before a definition. */
function spacing(file: Side, scope: Item[], isTopLevel: boolean): string[] {
  const at = scope.findLastIndex(isDefinition);
  const [last, before] = [scope[at], scope[at - 1]];
  const usual = isTopLevel && file.lines.some((line) => line.startsWith("def ")) ? 2 : 1;
  return Array(last && before ? Math.min(last.lead - before.end, 2) : usual).fill("");
}

/** Puts a new part where its kind belongs, at the top level or among the members of `owner`. */
export function insertion({ file, block }: Merging, item: Item, neighbours: Neighbours, owner?: Item): Splice {
  const scope = owner?.members ?? file.items;
  const [first] = scope;
  const margin = first ? file.margin(first) : owner ? `${file.margin(owner)}    ` : "";
  const lines = block.linesAt(margin, item, item.lead).filter((line) => !isPlaceholder(line));
  const after = placeFor(item, scope, neighbours, block);
  const wide = spacing(file, scope, !owner);
  if (!after) {
    const top = first?.lead ?? owner?.code ?? 0;
    return { start: top, end: top, lines: first ? [...lines, ...(isDefinition(first) ? wide : [""])] : lines };
  }
  const gap = isDefinition(item) || item.kind === "main" ? wide : after.kind === item.kind ? [] : [""];
  return { start: after.end, end: after.end, lines: [...gap, ...lines] };
}
