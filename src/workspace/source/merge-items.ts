import { SatyrnError } from "../../base/errors.ts";
import { isPlaceholder } from "../edit/placeholder.ts";
import { listedNames } from "./name-lists.ts";
import { flatten, type Item } from "./outline.ts";
import { insertion } from "./placement.ts";
import { headerReplacement, replacement } from "./replacement.ts";
import { isDefinition, type Merging } from "./side.ts";
import { applySplices, removal, type Splice } from "./splice.ts";
import { mentions, similarity } from "./words.ts";

const UNDER_ITS_CLASS = "Write it under its class line.";

class ItemMerge {
  readonly splices: Splice[] = [];
  private readonly merging: Merging;
  /** From a part of the block to the file's version of it. */
  private readonly twins = new Map<Item, Item>();
  private readonly matched = new Set<Item>();
  private readonly removed: string[] = [];

  constructor(merging: Merging) {
    this.merging = merging;
  }

  /** Merges the block's `theirs` into the file's top level, or into the members of `owner`. */
  merge(theirs: Item[], owner?: Item): void {
    const { file, block } = this.merging;
    const ours = owner?.members ?? file.items;
    const parts = theirs.filter((item) => !isPlaceholder(block.text(item)));
    for (const item of parts) this.pair(item, this.copyOf(item, ours));
    for (const item of parts) {
      if (!this.twins.has(item))
        this.pair(item, this.versionOf(item, ours) ?? (owner ? undefined : this.methodOf(item)));
    }
    if (parts.length === theirs.length) this.removeOmitted(ours, parts);
    for (const [at, item] of parts.entries()) {
      const twin = this.twins.get(item);
      if (twin) this.replace(twin, item);
      else this.insert(item, parts.slice(0, at), parts.slice(at), owner ?? this.classFor(item));
    }
  }

  private pair(item: Item, twin: Item | undefined): void {
    if (!twin) return;
    this.twins.set(item, twin);
    this.matched.add(twin);
    if (twin.name !== item.name) this.removed.push(twin.name);
  }

  private copyOf(item: Item, ours: Item[]): Item | undefined {
    const { file, block } = this.merging;
    return ours.find(
      (other) => !this.matched.has(other) && other.key === item.key && file.gist(other) === block.gist(item),
    );
  }

  /** The part of the same name, or else the statement most like it. */
  private versionOf(item: Item, ours: Item[]): Item | undefined {
    const { file, block } = this.merging;
    const free = ours.filter((other) => !this.matched.has(other));
    const [best] = free
      .filter(({ key, kind }) => (item.key ? key === item.key : kind === "statement" && item.kind === kind))
      .map((other) => ({ other, alike: similarity(file.text(other), block.text(item)) }))
      .filter(({ alike }) => item.key || alike >= 0.5)
      .sort((a, b) => b.alike - a.alike);
    return best?.other ?? free.find((other) => this.isRenaming(other, item));
  }

  /** The same body under another name, where the request gives both names. */
  private isRenaming(old: Item, item: Item): boolean {
    const { file, block, request } = this.merging;
    if (!isDefinition(old) || !isDefinition(item) || !mentions(request, old.name) || !mentions(request, item.name))
      return false;
    const isSame =
      file.gist(old).replaceAll(old.name, "") === block.gist(item).replaceAll(item.name, "").replaceAll(old.name, "");
    return isSame && !mentions(block.lines.join("\n"), old.name);
  }

  private classes(): Item[] {
    return flatten(this.merging.file.items).filter(({ members }) => members);
  }

  /** The file's version of a method that the block gives without its class. */
  private methodOf(item: Item): Item | undefined {
    const having = this.classes().filter(
      ({ members }) => isDefinition(item) && members?.some(({ key }) => key === item.key),
    );
    const named = having.filter(({ name }) => mentions(this.merging.request, name));
    const [home, other] = named.length > 0 ? named : having;
    if (other) throw new SatyrnError(`More than one class has ${item.name}.`, UNDER_ITS_CLASS);
    return home && this.versionOf(item, home.members ?? []);
  }

  /** The class that a new method belongs in: the only one, the one that the block changes, or the one named. */
  private classFor(item: Item): Item | undefined {
    const header = this.merging.block.lines.slice(item.start, item.body).join("\n");
    const isMethod = item.isBareMethod || /\(\s*(&?(mut )?self|cls)\b/.test(header);
    const classes = isDefinition(item) && !item.members && isMethod ? this.classes() : [];
    const changed = classes.filter(({ members }) => members?.some((member) => this.matched.has(member)));
    const named = classes.filter(({ name }) => mentions(this.merging.request, name));
    const [home] = [classes, changed, named].find((some) => some.length === 1) ?? [];
    if (!home && classes.length > 0)
      throw new SatyrnError(`It is unclear which class ${item.name} is for.`, UNDER_ITS_CLASS);
    return home;
  }

  /**
   * Leaving something out removes it only from a block that has all the other definitions. A definition must also be
   * named in the request and be all that changes, since a request may name one just to point at it.
   */
  private removeOmitted(ours: Item[], parts: Item[]): void {
    const { file, block, request } = this.merging;
    const written = block.lines.join("\n");
    const namesOf = (item: Item) =>
      item.name ? [item.name] : item.kind === "import" ? (listedNames(file.text(item)) ?? []) : [];
    const isAskedOut = (item: Item) =>
      namesOf(item).length > 0 && namesOf(item).every((name) => mentions(request, name) && !mentions(written, name));
    const omitted = ours.filter((item) => !this.matched.has(item));
    const definitions = parts.filter(isDefinition);
    const isCopy = (part: Item) =>
      part.members !== undefined || ours.some((item) => file.gist(item) === block.gist(part));
    const lacksOthers = omitted.some((item) => isDefinition(item) && !(isAskedOut(item) && definitions.every(isCopy)));
    if (lacksOthers || definitions.length === 0 || !definitions.every((part) => this.twins.has(part))) return;
    const rewritesStatements = parts.some((part) => part.kind === "statement" && this.twins.has(part));
    // A class that the block gives in part keeps its other members, and they keep what they use.
    const given = new Set(flatten(parts).map(({ key }) => key));
    const staying = flatten(ours.flatMap(({ members = [] }) => members))
      .filter((member) => isDefinition(member) && !given.has(member.key) && !isAskedOut(member))
      .map((member) => file.text(member))
      .join("\n");
    const goes = (item: Item) =>
      item.kind === "statement"
        ? rewritesStatements
        : isAskedOut(item) && !namesOf(item).some((name) => mentions(staying, name));
    for (const item of omitted.filter(goes)) {
      this.splices.push(removal(file.lines, item));
      this.removed.push(...namesOf(item));
    }
  }

  private replace(old: Item, item: Item): void {
    if (old.members && item.members) {
      this.splices.push(...headerReplacement(this.merging, old, item));
      this.merge(item.members, old);
    } else this.splices.push(...replacement(this.merging, old, item, this.removed));
  }

  private insert(item: Item, earlier: Item[], later: Item[], owner: Item | undefined): void {
    const scope = owner?.members ?? this.merging.file.items;
    const inScope = (parts: Item[]) =>
      parts.flatMap((part) => this.twins.get(part) ?? []).filter((twin) => scope.includes(twin));
    const neighbours = { previous: inScope(earlier).at(-1), next: inScope(later)[0] };
    // A comment at either end of a block is about the block.
    const isRemark =
      item.kind === "comment" &&
      !(neighbours.previous && neighbours.next) &&
      !/^\s*("""|#!)/.test(this.merging.block.text(item));
    if (!isRemark) this.splices.push(insertion(this.merging, item, neighbours, owner));
  }
}

/** The file's lines after a block of whole parts: replace what it names, add what is new, keep the rest. */
export function mergeItems(merging: Merging): string[] {
  const merge = new ItemMerge(merging);
  merge.merge(merging.block.items);
  return applySplices(merging.file.lines, merge.splices);
}
