import type { Tool } from "../../agent/tool.ts";
import { clipped, fullest } from "../../base/text.ts";
import { normalise } from "../../model/recovery/normalise.ts";
import { Refusal } from "../../model/recovery/refusal.ts";
import { page } from "../../workspace/read.ts";
import { findOffered, type Offered, searchOffered, summaryOf } from "./catalog.ts";

export function serverTool({ server, own, spec }: Offered, listed: boolean): Tool {
  return {
    spec,
    listed,
    prepare: (args) => ({
      effects: [{ kind: "opaque", name: spec.name }],
      summary: clipped(JSON.stringify(args), 120),
      run: (context) => server.call(own, args, context),
    }),
  };
}

/** The call with its arguments fitted to the tool's schema, or what is wrong with them. */
function fitted({ spec }: Offered, args: unknown) {
  try {
    return normalise({ name: spec.name, arguments: args }, [spec], true)[0];
  } catch (error) {
    if (error instanceof Refusal) return error.message;
    throw error;
  }
}

function describe({ spec: { name, description, parameters } }: Offered, budget: number): string {
  const isProse = (key: string, value: unknown) => /^(description|title)$/.test(key) && typeof value === "string";
  const bare = JSON.stringify(parameters, (key, value) => (isProse(key, value) ? undefined : value));
  return fullest(budget, [
    `${name}: ${clipped(description, 2000)}\nArguments: ${JSON.stringify(parameters)}`,
    `${name}: ${clipped(description, 200)}\nArguments: ${bare}`,
  ]);
}

function list(catalog: readonly Offered[], query: string, budget: number): string {
  if (catalog.length === 0) return "No MCP server has any tools now.";
  const found = searchOffered(catalog, query);
  const tools = found.length > 0 ? found : catalog;
  const { text, last } = page(
    tools.map((tool) => `${tool.spec.name}: ${summaryOf(tool)}`),
    1,
    budget * 0.7,
  );
  const instructions = catalog.find(({ server }) => server.name === query)?.server.instructions ?? "";
  return [
    found.length === 0 && "No tool is so named. There are:",
    text,
    last < tools.length && `[${tools.length - last} more. Search by a word.]`,
    clipped(instructions, Math.ceil(budget)),
  ]
    .filter(Boolean)
    .join("\n");
}

/** Stands for all the tools that are not listed. It calls them too, since many servers let a model call only what is. */
export function gatewayTool(catalog: () => readonly Offered[], listed: boolean): Tool {
  return {
    listed,
    spec: {
      name: "mcp",
      description: "Call an MCP tool. Without arguments, show its schema, or search by a word.",
      parameters: {
        type: "object",
        properties: { tool: { type: "string" }, arguments: { type: "object" } },
        required: ["tool"],
      },
    },
    forward(args) {
      const tool = findOffered(catalog(), String(args.tool));
      const call = tool && args.arguments !== undefined ? fitted(tool, args.arguments) : undefined;
      return typeof call === "string" ? undefined : call;
    },
    prepare: (args) => ({
      effects: [],
      summary: clipped(String(args.tool), 120),
      async run({ budget }) {
        const tool = findOffered(catalog(), String(args.tool));
        const failed = args.arguments !== undefined;
        if (!tool) return { content: list(catalog(), String(args.tool), budget), failed };
        const next = failed ? fitted(tool, args.arguments) : "It has not run. To run it, send its arguments, or {}.";
        return { content: `${describe(tool, budget)}\n${next}`, failed };
      },
    }),
  };
}
