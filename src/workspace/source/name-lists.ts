/** The comma-separated names in an import or a list of exports, with the text before and after them. */
function split(text: string): [before: string, names: string[], after: string] | undefined {
  const match =
    /^([^([{]*[([{])([^)\]}]*)([)\]}][\s\S]*)$/.exec(text) ??
    /^(\s*(?:from \S+ )?import )([^#"']*?)(\s*(?:#.*)?)$/.exec(text);
  if (!match || /require\($/.test(match[1] ?? "") || /[#(]|\/[/*]/.test(match[2] ?? "")) return undefined;
  return [match[1] ?? "", (match[2] ?? "").split(","), match[3] ?? ""];
}

/** The name that an entry such as `a as b`, `b: c` or `"b"` offers. */
function bare(entry: string): string {
  return entry.trim().replace(/["']|\s*:.*/g, "");
}

export function listedNames(text: string): string[] | undefined {
  return split(text)?.[1]
    .map((entry) => entry.trim())
    .filter(Boolean);
}

/** The list with entries added and removed, in its own layout. Undefined when no entry is left. */
export function changeList(text: string, add: readonly string[], remove: readonly string[]): string | undefined {
  const parts = split(text);
  if (!parts) return text;
  const [before, raw, after] = parts;
  const present = raw.map((entry) => entry.trim()).filter(Boolean);
  const fresh = add.filter((entry) => !present.some((other) => bare(other) === bare(entry)));
  const entries = [...present.filter((entry) => !remove.includes(bare(entry))), ...fresh];
  if (fresh.length === 0 && entries.length === present.length) return text;
  if (entries.length === 0) return undefined;
  const inner = raw.join(",");
  const opening = /^\s*/.exec(inner)?.[0] ?? "";
  const closing = /,?\s*$/.exec(inner)?.[0] ?? "";
  return before + opening + entries.join(opening.includes("\n") ? `,${opening}` : ", ") + closing + after;
}
