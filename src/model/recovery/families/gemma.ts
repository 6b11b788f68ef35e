import { CUT_OFF, type Cursor, isFault } from "../cursor.ts";
import { readFields, readValue } from "../literal.ts";
import type { Family } from "./family.ts";

/** Where a server stripped the string tokens, a value runs to the next key or to the brace that ends the call. */
function readBare(cursor: Cursor, depth = 0): unknown {
  if (cursor.peek(/\s*(?:<\|"\|>|<escape>|["'[{])/y)) return readValue(cursor, depth);
  const { passed, match } = cursor.until(/(?=,\w{1,40}:|\}(?:\s*$|\s*<[|\w/]|\s*call:))/g);
  return match ? passed.trim() : CUT_OFF;
}

/** `call:read{path:<|"|>a<|"|>}`. */
export const gemma: Family = {
  opener: /\bcall:([\w.:-]{1,99})\{/y,
  marked: false,
  read(cursor, [, name = ""]) {
    const given = readFields(cursor, "}", readBare);
    return isFault(given) ? given : [{ name, arguments: given }];
  },
};
