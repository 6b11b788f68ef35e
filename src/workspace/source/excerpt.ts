import { flatten, type Item } from "./outline.ts";
import { namesIn } from "./words.ts";

const SHORT_VALUE_LINES = 8;

/** The chosen parts of a file, with their class lines and the imports and constants that they use. */
export function excerpt(lines: readonly string[], items: readonly Item[], chosen: readonly Item[]): string {
  const textOf = (item: Item) => lines.slice(item.start, item.end).join("\n");
  const used = new Set(namesIn(chosen.map(textOf).join("\n")));
  const isUsed = (item: Item) =>
    item.kind === "import"
      ? used.has(namesIn(textOf(item)).at(-1) ?? "") ||
        namesIn(textOf(item))
          .slice(2)
          .some((name) => used.has(name))
      : item.kind === "value" && used.has(item.name) && item.end - item.start <= SHORT_VALUE_LINES;
  const shown = new Set<number>();
  const show = (from: number, to: number) => {
    for (let at = from; at < to; at++) shown.add(at);
  };
  for (const item of flatten(items)) {
    if (chosen.includes(item) || isUsed(item)) show(item.lead, item.end);
    else if (item.members && flatten(item.members).some((member) => chosen.includes(member))) {
      show(item.start, item.body);
      if (item.end > (item.members.at(-1)?.end ?? 0)) show(item.end - 1, item.end);
    }
  }
  const order = [...shown].sort((a, b) => a - b);
  return order
    .flatMap((at, index) => (index > 0 && order[index - 1] !== at - 1 ? ["", lines[at]] : lines[at]))
    .join("\n");
}
