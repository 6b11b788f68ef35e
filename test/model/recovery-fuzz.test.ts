import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { LARGE_REPLIES, recovered, TOOLS, withoutIds } from "./support.ts";

const SETTINGS = { seed: 1, numRuns: Number(process.env.FUZZ_RUNS ?? 400) };
const cases = JSON.parse(readFileSync(new URL("../cases/replies.json", import.meta.url), "utf8"));
const texts = cases.map(({ reply }) => reply?.content).filter(Boolean);
const soup = (pieces) => fc.array(fc.constantFrom(...pieces), { maxLength: 30 }).map((parts) => parts.join(""));

const syntax = soup([...new Set(texts.flatMap((text) => text.match(/<[^>]*>|\[\w+\]|```|\w+|[^\w]/g)))]);
const code = soup([..."{}[]()\"'\\\n\t ,:<>=`é😀", "x", "```", "</think>", "<think>", "</tool_call>", "call:", "null"]);

/** Each family's way of writing a file, up to the end of the content and after it. */
const WRITERS = [
  (text) => [
    `<tool_call>\n{"name": "write", "arguments": {"path": "a", "content": ${JSON.stringify(text)}`,
    "}}\n</tool_call>",
  ],
  (text) => [`\`\`\`json\n{"name": "write", "arguments": {"path": "a", "content": ${JSON.stringify(text)}`, "}}\n```"],
  (text) => [`[TOOL_CALLS]write[ARGS]{"path": "a", "content": ${JSON.stringify(text)}`, "}"],
  (text) => [`<|channel|>commentary to=functions.write<|message|>{"path":"a","content":${JSON.stringify(text)}`, "}"],
  (text) => [`<|tool_call_start|>[write(path="a", content=${JSON.stringify(text)}`, ")]<|tool_call_end|>"],
  (text) => [`<|tool_call>call:write{path:<|"|>a<|"|>,content:<|"|>${text}<|"|>`, "}<tool_call|>"],
  (text) => [
    `<function=write>\n<parameter=path>\na\n</parameter>\n<parameter=content>\n${text}\n</parameter>`,
    "\n</function>",
  ],
  (text) => [
    `<tool_call>write<arg_key>path</arg_key><arg_value>a</arg_value><arg_key>content</arg_key><arg_value>${text}</arg_value>`,
    "</tool_call>",
  ],
];
const writer = fc.constantFrom(...WRITERS);

function expectValid({ calls }) {
  for (const { name, arguments: given } of calls) {
    const { properties, required } = TOOLS.find((tool) => tool.name === name).parameters;
    expect(Object.keys(given)).toEqual(expect.arrayContaining(required));
    expect(Object.keys(properties)).toEqual(expect.arrayContaining(Object.keys(given)));
  }
}

test("every family carries a file's content unchanged", () => {
  fc.assert(
    fc.property(writer, code, (write, content) => {
      const { calls } = recovered({ text: write(content).join("") });
      expect(withoutIds(calls)).toEqual([{ name: "write", arguments: { path: "a", content } }]);
    }),
    SETTINGS,
  );
});

test("a call that is cut off before its content ends never runs", () => {
  fc.assert(
    fc.property(writer, code, fc.nat(), fc.constantFrom("length", "cut", "halted"), (write, content, cut, stop) => {
      const [head] = write(content);
      expect(recovered({ text: head.slice(0, cut % head.length), stop }).calls).toEqual([]);
    }),
    SETTINGS,
  );
});

test("nothing in a code fence or a quotation runs", () => {
  const quotings = fc.constantFrom(
    (text) => `\`\`\`\`python\n${text}\n\`\`\`\``,
    (text) => text.replace(/^/gm, "> "),
  );
  fc.assert(
    fc.property(fc.constantFrom(...texts), quotings, (text, quote) => {
      expect(recovered({ text: `Let me see.\n${quote(text)}` }).calls).toEqual([]);
    }),
    SETTINGS,
  );
});

test("damaged replies give valid calls or none", () => {
  fc.assert(
    fc.property(fc.constantFrom(...texts), fc.nat(), fc.nat(20), syntax, (text, at, lost, noise) => {
      const place = at % text.length;
      expectValid(recovered({ text: text.slice(0, place) + noise + text.slice(place + lost) }));
      expectValid(recovered({ thinking: noise, stop: "malformed", error: `raw='${noise}', err=x` }));
    }),
    SETTINGS,
  );
});

test("any native arguments give valid calls or none", () => {
  const keys =
    "path content old new command cmd args edits patch input timeout limit view_range mode workdir title labels name arguments dry_run toString __proto__";
  const value = fc.oneof(fc.jsonValue({ maxDepth: 2 }), code, fc.constantFrom({ toString: 1 }, [{ toString: 1 }]));
  const given = fc.oneof(value, fc.dictionary(fc.constantFrom(...keys.split(" ")), value, { maxKeys: 4 }));
  const name = fc.constantFrom("tool_call", "constructor", ...TOOLS.map((tool) => tool.name));
  fc.assert(
    fc.property(name, given, (name, given) => expectValid(recovered({ calls: [{ name, arguments: given }] }))),
    SETTINGS,
  );
});

// Quadratic work on a megabyte would outlast the test's limit.
test.each(Object.entries(LARGE_REPLIES))("a long reply of %s comes to an end", (name, make) => {
  expect(recovered({ text: make(1e6) }).calls).toHaveLength(/write|calls/.test(name) ? 1 : 0);
});
