import { SatyrnError } from "../../base/errors.ts";
import { isPlaceholder } from "../edit/placeholder.ts";
import { marginOf, mergeLines, shift } from "./merge-lines.ts";
import { changeList, listedNames } from "./name-lists.ts";
import { flatten, type Item } from "./outline.ts";
import { removal, type Splice } from "./splice.ts";
import { mentions, similarity } from "./words.ts";

/** A file or a block, as lines and as parts. */
export interface Side {
  lines: string[];
  items: Item[];
}

const textOf = (side: Side, item: Item) => side.lines.slice(item.start, item.end).join("\n");
const squeezed = (text: string) => text.replace(/[\s;]+/g, "").replaceAll("'", '"');
const isDefinition = (item: Item) => item.kind === "definition";

/** Works out how a block's parts change a file's: replace what it names, add what is new, keep the rest. */
export class ItemMerge {
  readonly splices: Splice[] = [];
  private readonly matched = new Set<Item>();
  private readonly removed: string[] = [];
  private readonly file: Side;
  private readonly block: Side;
  private readonly request: string;

  constructor(file: Side, block: Side, request: string) {
    this.file = file;
    this.block = block;
    this.request = request;
  }

  /** Merges the block's `theirs` into the file's top level, or into the members of `owner`. */
  merge(theirs: Item[], owner?: Item): void {
    const ours = owner?.members ?? this.file.items;
    const parts = theirs.filter((item) => !(item.end === item.start + 1 && isPlaceholder(textOf(this.block, item))));
    const twins = new Map<Item, Item>();
    for (const exact of [true, false]) {
      for (const item of parts.filter((part) => !twins.has(part))) {
        const twin = this.twinOf(item, ours, exact) ?? (exact || owner ? undefined : this.memberTwin(item));
        if (!twin) continue;
        twins.set(item, twin);
        this.matched.add(twin);
      }
    }
    if (parts.length === theirs.length) this.removeOmitted(ours, parts);
    for (const [at, item] of parts.entries()) {
      const twin = twins.get(item);
      if (twin) {
        this.replace(twin, item);
        continue;
      }
      const home = owner ?? this.classFor(item);
      const scope = home?.members ?? ours;
      const neighbours = (others: Item[]) =>
        others.flatMap((other) => twins.get(other) ?? []).filter((o) => scope.includes(o));
      this.insert(item, scope, neighbours(parts.slice(0, at)).at(-1), neighbours(parts.slice(at))[0], home);
    }
  }

  private twinOf(item: Item, ours: Item[], exact: boolean): Item | undefined {
    const text = textOf(this.block, item);
    const free = ours.filter((other) => !this.matched.has(other));
    if (exact) return free.find((other) => squeezed(textOf(this.file, other)) === squeezed(text));
    const byKey = free.filter((other) => item.key && other.key === item.key);
    const byText = item.kind === "statement" ? free.filter((other) => other.kind === "statement") : [];
    const [best] = [...byKey, ...byText]
      .map((other) => ({ other, alike: similarity(textOf(this.file, other), text) }))
      .filter(({ other, alike }) => other.key || alike >= 0.5)
      .sort((a, b) => b.alike - a.alike);
    return best?.other ?? free.find((other) => this.isRenaming(other, item));
  }

  /** The same body under another name, where the request gives both names. */
  private isRenaming(old: Item, item: Item): boolean {
    if (!isDefinition(old) || !isDefinition(item) || this.block.lines.some((line) => mentions(line, old.name)))
      return false;
    const renamed = textOf(this.file, old).replaceAll(old.name, item.name);
    const same = squeezed(renamed) === squeezed(textOf(this.block, item));
    if (!same || !mentions(this.request, old.name) || !mentions(this.request, item.name)) return false;
    this.removed.push(old.name);
    return true;
  }

  /** A method that the block gives without its class. */
  private memberTwin(item: Item): Item | undefined {
    if (!isDefinition(item)) return undefined;
    const classes = flatten(this.file.items).filter(({ members }) => members?.some(({ key }) => key === item.key));
    const named = classes.filter(({ name }) => mentions(this.request, name));
    const [home, ...others] = named.length > 0 ? named : classes;
    if (home && others.length > 0) {
      throw new SatyrnError(`More than one class has ${item.name}.`, "Write it under its class line.");
    }
    return home && this.twinOf(item, home.members ?? [], false);
  }

  /** The class that a new method belongs in. */
  private classFor(item: Item): Item | undefined {
    const header = this.block.lines.slice(item.start, item.body).join("\n");
    const isMethod = /\(\s*(&?(mut )?self|cls)\b/.test(header) || marginOf(header) !== "" || item.isBareMethod;
    if (!isDefinition(item) || item.members || !isMethod) return undefined;
    const classes = flatten(this.file.items).filter(({ members }) => members);
    const touched = classes.filter(({ members }) => members?.some((member) => this.matched.has(member)));
    const named = classes.filter(({ name }) => mentions(this.request, name));
    const [home] = [classes, touched, named].find((some) => some.length === 1) ?? [];
    if (!home && classes.length > 0)
      throw new SatyrnError(`Which class is ${item.name} for?`, "Write it under its class line.");
    return home;
  }

  /** A definition goes only when the block has all the others, no longer uses it, and the request names it. */
  private removeOmitted(ours: Item[], parts: Item[]): void {
    const omitted = ours.filter((item) => !this.matched.has(item) && item.kind !== "comment");
    const written = this.block.lines.join("\n");
    const namesOf = (item: Item) => (item.name ? [item.name] : (listedNames(textOf(this.file, item)) ?? []));
    const isUnwanted = (item: Item) =>
      namesOf(item).length > 0 &&
      namesOf(item).every((name) => mentions(this.request, name) && !mentions(written, name));
    const hasTheRest =
      omitted.filter(isDefinition).every(isUnwanted) &&
      ours.some((item) => isDefinition(item) && this.matched.has(item));
    if (!hasTheRest) return;
    // With a new definition beside it, the request may name the old one only to point at it.
    const addsDefinition = parts.some((part) => isDefinition(part) && !ours.some(({ key }) => key === part.key));
    const changesOther = parts.some(
      (part) =>
        isDefinition(part) &&
        !ours.some((item) => squeezed(textOf(this.file, item)) === squeezed(textOf(this.block, part))),
    );
    const hasStatements = parts.some(({ kind }) => kind === "statement");
    for (const item of omitted) {
      const isNamedOut =
        item.kind !== "exports" &&
        isUnwanted(item) &&
        !addsDefinition &&
        !(isDefinition(item) && changesOther && ours.length - omitted.length < 2);
      if (item.kind === "statement" ? !(hasStatements && !addsDefinition) : !isNamedOut) continue;
      this.splices.push(removal(this.file.lines, item));
      this.removed.push(...namesOf(item));
    }
  }

  /** A block's lines, from `from` on, at the margin of the file's line `like`. */
  private moved(item: Item, from: number, margin: string): string[] {
    return shift(this.block.lines.slice(from, item.end), marginOf(this.block.lines[item.start]), margin);
  }

  private replace(old: Item, item: Item): void {
    const margin = marginOf(this.file.lines[old.start]);
    const before = this.file.lines.slice(old.start, old.end);
    let lines = this.moved(item, item.start, margin);
    if (old.members && item.members) {
      // A bare class line only says where the members go.
      const header = lines.slice(0, item.body - item.start);
      const isBare = squeezed(header.join("")).replace(/[:{]$/, "") === `class${item.name}`;
      if (!isBare) this.splices.push({ start: old.start, end: old.body, lines: this.withPrefix(before, header) });
      this.merge(item.members, old);
      return;
    }
    if (old.kind === "import" || old.kind === "exports") {
      const [ours, theirs] = [listedNames(before.join("\n")), listedNames(lines.join("\n"))];
      const written = this.block.lines.join("\n");
      const gone = (ours ?? []).filter(
        (name) =>
          this.removed.includes(name) ||
          (!mentions(written, name) &&
            mentions(this.request, name) &&
            this.file.lines.filter((line) => mentions(line, name)).length === 1),
      );
      if (ours && theirs) lines = changeList(before.join("\n"), theirs, gone)?.split("\n") ?? [];
      else if (ours && old.kind === "exports") return;
      else if (old.kind === "import" && !ours !== !theirs) lines = [...before, ...lines];
    } else if (lines.some((line) => isPlaceholder(line) && !before.includes(line))) {
      lines = mergeLines(before, lines, this.request) ?? before;
    } else if (isDefinition(old)) {
      const docstring = item.code === item.body ? this.file.lines.slice(old.body, old.code) : [];
      lines = this.withPrefix(before, lines.toSpliced(item.body - item.start, 0, ...docstring));
    }
    if (squeezed(lines.join("\n")) !== squeezed(before.join("\n")) || isDefinition(old)) {
      this.splices.push({ start: old.start, end: old.end, lines });
    }
    // A comment that the block rewrites replaces the old one; one that only labels the block is no part of it.
    const [was, now] = [
      this.file.lines.slice(old.lead, old.start),
      this.moved(item, item.lead, margin).slice(0, item.start - item.lead),
    ];
    const isRewrite = was.length === 0 ? this.isCopy(old, item) : similarity(was.join("\n"), now.join("\n")) >= 0.5;
    if (now.length > 0 && isRewrite && !now.some(isPlaceholder))
      this.splices.push({ start: old.lead, end: old.start, lines: now });
  }

  private isCopy(old: Item, item: Item): boolean {
    return squeezed(textOf(this.file, old)) === squeezed(textOf(this.block, item));
  }

  /** Puts back the decorators and the `export` that a block left off a definition. */
  private withPrefix(before: string[], lines: string[]): string[] {
    const isDecorator = (line: string) => /^\s*(@|#\[)/.test(line);
    const decorators = before.slice(
      0,
      Math.max(
        0,
        before.findIndex((line) => !isDecorator(line)),
      ),
    );
    const exported = /^export (default )?/.exec(before[decorators.length] ?? "")?.[0] ?? "";
    const [first = "", ...rest] = lines;
    const unnamed = decorators.filter(
      (line) => !mentions(this.request, /\w+(?=\(|\]|$)/.exec(line.trim())?.[0] ?? line),
    );
    if (isDecorator(first)) return lines;
    return [...unnamed, /^export /.test(first) || mentions(this.request, "export") ? first : exported + first, ...rest];
  }

  private insert(item: Item, scope: Item[], previous: Item | undefined, next: Item | undefined, owner?: Item): void {
    if (item.kind === "comment" && (!previous || !next)) return;
    const margin = scope[0]
      ? marginOf(this.file.lines[scope[0].start])
      : owner
        ? `${marginOf(this.file.lines[owner.start])}    `
        : "";
    const lines = this.moved(item, item.lead, margin).filter((line) => !isPlaceholder(line));
    const last = (...kinds: Item["kind"][]) => scope.findLast(({ kind }) => kinds.includes(kind));
    const firstCode = scope.findIndex(({ kind }) => kind !== "comment" && kind !== "import" && kind !== "value");
    const heading = scope.slice(0, firstCode < 0 ? undefined : firstCode);
    let after: Item | undefined;
    if (item.kind === "import")
      after =
        heading.findLast(({ kind }) => kind === "import") ?? (scope[0]?.kind === "comment" ? scope[0] : undefined);
    else if (item.kind === "value")
      after =
        previous ?? (next || this.block.items.some(isDefinition) ? heading.at(-1) : (last("value") ?? heading.at(-1)));
    else if (isDefinition(item))
      after =
        previous && isDefinition(previous)
          ? previous
          : next && isDefinition(next)
            ? scope[scope.indexOf(next) - 1]
            : (last("definition") ?? heading.at(-1));
    else after = item.kind === "statement" && previous?.kind === "statement" ? previous : scope.at(-1);
    const spacing =
      isDefinition(item) || item.kind === "main" ? this.spacing(scope, owner) : after?.kind === item.kind ? [] : [""];
    const at = after?.end ?? scope[0]?.lead ?? owner?.code ?? 0;
    const apart = after ? [...spacing, ...lines] : [...lines, ...(scope[0] ? this.spacing(scope, owner) : [])];
    this.splices.push({ start: at, end: at, lines: apart });
  }

  /** The blank lines that this file puts before a definition. */
  private spacing(scope: Item[], owner?: Item): string[] {
    const at = scope.findLastIndex(isDefinition);
    const gap = (scope[at]?.lead ?? 0) - (scope[at - 1]?.end ?? Number.NaN);
    const usual = !owner && this.file.lines.some((line) => line.startsWith("def ")) ? 2 : 1;
    return Array(gap >= 0 ? Math.min(gap, 2) : usual).fill("");
  }
}
