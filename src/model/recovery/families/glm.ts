import { CUT_OFF, GARBLED } from "../cursor.ts";
import type { Family } from "./family.ts";

/** `<tool_call>read<arg_key>path</arg_key><arg_value>a</arg_value>`. Without its opener, the first key sticks to the name. */
export const glm: Family = {
  opener: /<tool_call>\s*([\w.-]{1,99})(?=\s*(?:<\/?arg_key>|<\/tool_call>|\s\w{1,40}<\/arg_key>))/y,
  marked: true,
  read(cursor, [, head = ""]) {
    const given = new Map<string, string>();
    const nextKey = () => cursor.take(/\s*(?:<arg_key>\s*)?([\w.-]{0,99})\s{0,9}<\/arg_key>\s*(?:<arg_value>)?/y)?.[1];
    for (let key = nextKey(); key !== undefined; key = nextKey()) {
      const { passed, match } = cursor.until(
        /<\/arg_value>|<\/arg_key>(?=\s*(?:<arg_key>|<\/tool_call>))|(?=<arg_key>|<\/tool_call>\s*$)/g,
      );
      if (!match) return CUT_OFF;
      if (given.has(key) || passed.includes("<arg_value>")) return GARBLED;
      if (!match[0] && passed.includes("</tool_call>")) return GARBLED;
      cursor.leftOpen = !match[0];
      given.set(key, passed);
    }
    if (!cursor.take(/\s*<\/tool_call>/y)) {
      if (!cursor.peek(/\s*(?:$|<tool_call>|<\/arg_value>)/y)) return GARBLED;
      cursor.leftOpen = true;
    }
    return [{ name: head, arguments: Object.fromEntries(given) }];
  },
};
