import { CUT_OFF } from "../cursor.ts";
import type { Family } from "./family.ts";

/** gpt-oss's patch, printed in place of a call. */
export const patch: Family = {
  opener: /^\*\*\* Begin Patch$/my,
  marked: false,
  read(cursor, opener) {
    if (!cursor.until(/^\*\*\* End Patch/gm).match) return CUT_OFF;
    return [{ name: "apply_patch", arguments: { input: cursor.text.slice(opener.index, cursor.at) } }];
  },
};
