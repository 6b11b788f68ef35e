import { isDeepStrictEqual } from "node:util";
import { marginOf, mergeLines } from "./merge-lines.ts";

type Table = Record<string, unknown>;

function isTable(value: unknown): value is Table {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** A key that the block leaves out goes only when the request names it and the block has all the others. */
function combine(ours: unknown, theirs: unknown, request: string): unknown {
  if (!isTable(ours) || !isTable(theirs)) return theirs;
  const omitted = Object.keys(ours).filter((key) => !Object.hasOwn(theirs, key));
  const dropped = omitted.every((key) => request.includes(key)) ? omitted : [];
  const keys = [...new Set([...Object.keys(ours), ...Object.keys(theirs)])].filter((key) => !dropped.includes(key));
  return Object.fromEntries(
    keys.map((key) => [key, Object.hasOwn(theirs, key) ? combine(ours[key], theirs[key], request) : ours[key]]),
  );
}

/** Merges two JSON objects by key, keeping the file's layout where it can. Undefined unless both are JSON. */
export function mergeJson(file: string[], block: string[], request: string): string[] | undefined {
  const [ours, theirs] = [parse(file.join("\n")), parse(block.join("\n"))];
  if (ours === undefined || theirs === undefined) return undefined;
  const wanted = combine(ours, theirs, request);
  const laidOver = mergeLines(file, block, request) ?? [];
  const withCommas = laidOver.map((line, at) => {
    const bare = line.replace(/,\s*$/, "");
    const isLast = /^\s*[\]}]/.test(laidOver.slice(at + 1).find((later) => later.trim()) ?? "}");
    return isLast || !bare.trim() || /[[{]\s*$/.test(bare) ? bare : `${bare},`;
  });
  const kept = [laidOver, withCommas, block].find((lines) => isDeepStrictEqual(parse(lines.join("\n")), wanted));
  return kept ?? JSON.stringify(wanted, null, marginOf(file[1])).split("\n");
}
