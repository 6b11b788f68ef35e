import { isDeepStrictEqual } from "node:util";
import { applyEdits, type JSONPath, modify, type ParseError, parse } from "jsonc-parser";
import { isTable, type Table } from "../../config/toml.ts";
import { styleOf } from "../edit/indent.ts";

type Change = [path: JSONPath, value: unknown];

/** Whether `after` is not JSON, though `before` was. Comments and trailing commas pass only where it had them. */
export function breaks(before: string, after: string): boolean {
  const isSound = (text: string, isLax: boolean) => {
    const errors: ParseError[] = [];
    parse(text, errors, { allowTrailingComma: isLax, disallowComments: !isLax });
    return errors.length === 0;
  };
  return [false, true].some((isLax) => isSound(before, isLax) && !isSound(after, isLax));
}

function tableIn(text: string): Table | undefined {
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: true });
  return errors.length === 0 && isTable(value) ? value : undefined;
}

/** The nested objects that have `key`. */
function holders(table: Table, key: string, path: JSONPath = []): JSONPath[] {
  const below = Object.entries(table).flatMap(([name, value]) =>
    isTable(value) ? holders(value, key, [...path, name]) : [],
  );
  return Object.hasOwn(table, key) ? [path, ...below] : below;
}

/** Keys that the block leaves out go only when the request names them all, and the block changes nothing beside them. */
function changes(ours: unknown, theirs: unknown, path: JSONPath, request: string): Change[] {
  if (!isTable(ours) || !isTable(theirs)) return isDeepStrictEqual(ours, theirs) ? [] : [[path, theirs]];
  const set = Object.keys(theirs).flatMap((key) =>
    changes(Object.hasOwn(ours, key) ? ours[key] : undefined, theirs[key], [...path, key], request),
  );
  const omitted = Object.keys(ours).filter((key) => !Object.hasOwn(theirs, key));
  const isMoved = (key: string) => set.some(([, value]) => isDeepStrictEqual(value, ours[key]));
  const drops = omitted.every((key) => request.includes(key) && (set.length === 0 || isMoved(key)));
  return drops ? [...set, ...omitted.map((key): Change => [[...path, key], undefined])] : set;
}

/** Merges an object, or some of its members, by key. The file keeps its layout. Undefined unless both are JSON objects. */
export function mergeJson(text: string, block: string, request: string): string | undefined {
  const ours = tableIn(text);
  const whole = tableIn(block);
  const theirs = whole ?? tableIn(`{${block}}`);
  if (!ours || !theirs) return undefined;
  // Loose members belong wherever the file already has one of them.
  const homes = whole ? [] : Object.keys(theirs).map((key) => holders(ours, key));
  const [home = []] = homes.find((places) => places.length === 1) ?? [];
  if (homes.length > 0 && homes.every((places) => places.length > 1)) return undefined;
  const inner = home.reduce<unknown>((table, key) => (table as Table)[key], ours);
  const style = styleOf(text);
  const formattingOptions = style && { insertSpaces: !style.tabs, tabSize: style.unit };
  return changes(inner, theirs, home, whole ? request : "").reduce((current, [path, value]) => {
    const isScalar = value !== undefined && typeof value !== "object";
    const plain = modify(current, path, value, {});
    const replaces = isScalar && plain[0]?.content === JSON.stringify(value);
    return applyEdits(current, replaces ? plain : modify(current, path, value, { formattingOptions }));
  }, text);
}
