import { recover } from "../../src/model/recovery/recover.ts";

const tool = (name, types, required) => ({
  name,
  description: "",
  parameters: {
    type: "object",
    properties: Object.fromEntries(
      Object.entries(types).map(([key, type]) => [key, typeof type === "string" ? { type } : type]),
    ),
    required,
  },
});

export const TOOLS = [
  tool("read", { path: "string", offset: "integer", limit: "integer" }, ["path"]),
  tool("write", { path: "string", content: "string" }, ["path", "content"]),
  tool("edit", { path: "string", old: "string", new: "string" }, ["path", "old", "new"]),
  tool("bash", { command: "string", background: "boolean", timeout: "integer" }, ["command"]),
  tool("search", { pattern: "string", path: "string", glob: "string" }, []),
  tool(
    "tracker__create_issue",
    {
      title: "string",
      labels: { type: "array", items: { type: "string" } },
      priority: { type: "string", enum: ["low", "high"] },
      dueInDays: { anyOf: [{ type: "integer" }, { type: "null" }] },
    },
    ["title"],
  ),
];

export const recovered = (reply) => recover({ text: "", thinking: "", calls: [], stop: "done", ...reply }, TOOLS);

export const withoutIds = (calls) => calls.map(({ id, ...call }) => call);

export const HELLO = { messages: [{ role: "user", content: "hi" }], maxTokens: 100, effort: "off" };

const filled =
  (piece, head = "", tail = "") =>
  (size) =>
    head + piece.repeat(size / piece.length) + tail;
const WRITE = '<tool_call>{"name": "write", "arguments": {"path": "a", "content": "';

/** Replies of any size, by name. */
export const LARGE_REPLIES = {
  prose: filled("The total is wrong because `tax` is added twice.\n"),
  "one JSON write": filled('print(\\"a line of a long file\\")\\n', WRITE, '"}}</tool_call>'),
  "one XML write": filled(
    "if a < b: pass\n",
    "<function=write><parameter=path>a</parameter><parameter=content>",
    "</parameter>",
  ),
  "fenced code": filled("x = f(a=1)\n", "```python\n", "```"),
  "many calls": filled('Next.\n<tool_call>{"name": "read", "arguments": {"path": "a"}}</tool_call>\n'),
  "unescaped quotes": filled('"a" ', WRITE),
  "open objects": filled('{"a":'),
  "open brackets": filled("[ "),
  "open tags": filled("<tool_call>"),
  "open functions": filled("<function=read><parameter=path>"),
  "think tags": filled("</think>"),
  backticks: filled("`` ` "),
  "white space": filled(" \n", '<tool_call>{"name":', "x"),
  "one word": filled("a"),
};
