import type { RawCall } from "../../types.ts";
import { GARBLED, isFault } from "../cursor.ts";
import { readFields } from "../literal.ts";
import type { Family } from "./family.ts";

const NEXT_CALL = /\s*,\s*([\w.-]{1,99})\(/y;

/** `[read(path="a"), ...]`, from LFM, Llama 4 and Gemma 3. Only literal values count. */
export const python: Family = {
  opener: /(?<=^|[>\]])(\[\s*|print\()?([\w.-]{1,99})\((?=\s*(?:\w{1,40}\s*=|["')]))/my,
  marked: false,
  read(cursor, [, bracket, first], wrapped) {
    const calls: RawCall[] = [];
    for (let name = first; name; name = cursor.take(NEXT_CALL)?.[1]) {
      const lone = cursor.take(/\s*(?:"([^"\\\n]*)"|'([^'\\\n]*)')\s*\)/y);
      const given = lone ? (lone[1] ?? lone[2]) : readFields(cursor, ")");
      if (isFault(given)) return given;
      // Without call syntax around it, `search()` or `open("a")` is ordinary code.
      if (!wrapped && !bracket && (lone || Object.keys(given ?? {}).length === 0)) return [];
      calls.push({ name, arguments: given });
    }
    if (bracket) cursor.take(/[\s,]*[\])]/y);
    return cursor.peek(/["'.]/y) ? GARBLED : calls;
  },
};
