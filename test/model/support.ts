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
