import { GARBLED, isFault } from "../cursor.ts";
import { endedEarly, readValue } from "../literal.ts";
import type { Family } from "./family.ts";

/** A header that names the tool in its first group, and then the arguments as JSON. */
function headed(opener: RegExp, marked = true): Family {
  return {
    opener,
    marked,
    read(cursor, [, name = ""]) {
      const fenced = cursor.take(/\s*```(?:json)?/y);
      cursor.skipSpace();
      if (!cursor.peek(/[{"]/y)) return cursor.fault();
      const given = readValue(cursor);
      if (isFault(given)) return given;
      if (endedEarly(cursor)) return GARBLED;
      if (fenced) cursor.take(/\s*```/y);
      return [{ name, arguments: given }];
    },
  };
}

export const mistral = headed(/\[TOOL_CALLS\]\s*([\w.-]{1,99})(?:\[CALL_ID\]\w{1,40})?\s*(?:\[ARGS\]|(?=\{))/y);

/** gpt-oss. The recipient comes before or after the channel, and a server may have stripped the tokens. */
export const harmony = headed(
  /(?:<\|channel\|>|assistant)?(?:commentary|analysis)? ?\bto=([\w.-]{1,99})(?: ?(?:<\|(?:channel|constrain)\|>|commentary|analysis|json|code)){0,5}\s*(?:<\|message\|>|(?=\{))/y,
);

export const deepseek = headed(
  /<[｜|]tool[▁_]call[▁_]begin[｜|]>(?:function<[｜|]tool[▁_]sep[｜|]>)?([\w.-]{1,99})(?:<[｜|]tool[▁_]sep[｜|]>|\n)/y,
);

export const kimi = headed(/<\|tool_call_begin\|>\s*([\w.-]{1,99})(?::\d+)?\s*<\|tool_call_argument_begin\|>/y);

export const nameElement = headed(/<name>([\w.-]{1,99})<\/name>\s*<arguments>/y, false);

export const react = headed(/^Action: *([\w.-]{1,99})\s*Action Input:/my, false);

/** The name alone before the JSON, as in `<tool_call>read {...}` or `read({...})`. */
export const named = headed(/(?<=^|[>\]])([\w.-]{1,99})(?:\s*|\(|\[ARGS\])(?=\{\s*")/my, false);
