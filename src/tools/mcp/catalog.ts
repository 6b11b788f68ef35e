// The servers' tools as the model knows them: their names, and lists of them that fit a budget.
import { clipped, fullest, plural } from "../../base/text.ts";
import type { JsonSchema, ToolSpec } from "../../model/types.ts";
import { hashOf } from "../../workspace/hash.ts";
import type { McpServer } from "./server.ts";

/** The longest name that hosted models accept. */
const LONGEST_NAME = 64;

export interface Offered {
  server: McpServer;
  /** The name that its server knows it by. */
  own: string;
  spec: ToolSpec;
}

/** Two underscores in a server's name would bring its tools under another server's rules. */
function prefixOf({ name }: Pick<McpServer, "name">): string {
  return `mcp__${
    name
      .replace(/[^A-Za-z\d-]+/g, "_")
      .slice(0, 32)
      .replace(/^_|_$/g, "") || "server"
  }__`;
}

export function catalogOf(servers: readonly McpServer[]): Offered[] {
  const taken = new Set<string>();
  return servers.flatMap((server) =>
    server.tools.map(({ name: own, description, inputSchema: { $schema: _, ...schema } }) => {
      let name = prefixOf(server) + own.replace(/[^\w-]/g, "_");
      if (name.length > LONGEST_NAME || taken.has(name))
        name = `${name.slice(0, LONGEST_NAME - 7)}_${hashOf(Buffer.from(`${server.name}/${own}`)).slice(0, 6)}`;
      taken.add(name);
      return { server, own, spec: { name, description, parameters: { ...schema, type: "object" } } };
    }),
  );
}

function isPlain(schema: JsonSchema): boolean {
  if (typeof schema !== "object" || schema === null) return false;
  const { type, items, properties = {}, anyOf = [], required = [] } = schema;
  if (!Array.isArray(anyOf) || !Array.isArray(required) || ([type].flat().includes("array") && !items)) return false;
  if (["$ref", "oneOf", "allOf"].some((keyword) => keyword in schema)) return false;
  return [...Object.values(properties ?? {}), ...anyOf, ...(items ? [items] : [])].every(isPlain);
}

/**
 * Whether any model server takes this definition. MCP allows all of JSON Schema, but Anthropic refuses a choice at the
 * top, OpenAI an array without items, and Ollama drops references. One such tool would spoil every request.
 */
export const isPortable = ({ parameters }: ToolSpec) => !parameters.anyOf && isPlain(parameters);

const shortName = ({ server, spec }: Offered) => spec.name.slice(prefixOf(server).length);

export function summaryOf({ spec }: Offered): string {
  return clipped(spec.description.trim().split(/(?<=\.)\s|\n/)[0] ?? "", 100);
}

/**
 * A line for each server, with its tools' required arguments, their names alone, or only their number. A name goes
 * without its server where it cannot be mistaken: satyrn's own tools are named by one word.
 */
export function shortList(catalog: readonly Offered[], budget: number): string {
  const servers = [...new Set(catalog.map(({ server }) => server))];
  const uses = new Map<string, number>();
  for (const name of catalog.map(shortName)) uses.set(name, (uses.get(name) ?? 0) + 1);
  const nameOf = (tool: Offered) =>
    uses.get(shortName(tool)) === 1 && /[A-Z_-]/.test(shortName(tool)) ? shortName(tool) : tool.spec.name;
  const signature = (tool: Offered) => `${nameOf(tool)}(${clipped(tool.spec.parameters.required?.join() ?? "", 80)})`;
  const names = (tools: Offered[]) => tools.map(nameOf).join(" ");
  const lines = (say: (tools: Offered[]) => string) =>
    servers
      .map((server) => `From ${clipped(server.name, 32)}: ${say(catalog.filter((tool) => tool.server === server))}`)
      .join("\n");
  return fullest(budget, [
    lines((tools) => tools.map(signature).join(" ")),
    lines(names),
    lines((tools) =>
      fullest(budget / servers.length, [names(tools), `${plural(tools.length, "tool")}; search by a word`]),
    ),
  ]);
}

/** The one tool that `wanted` names, with or without its server. */
export function findOffered(catalog: readonly Offered[], wanted: string): Offered | undefined {
  const plain = (name: string) => name.toLowerCase().replace(/^mcp[\W_]+|\(.*|[\W_]/gs, "");
  const alike = catalog.filter((tool) => [tool.spec.name, shortName(tool)].map(plain).includes(plain(wanted)));
  return catalog.find(({ spec }) => spec.name === wanted) ?? (alike.length === 1 ? alike[0] : undefined);
}

/** The tools that have the most of these words in their name or, counting for less, their description. */
export function searchOffered(catalog: readonly Offered[], query: string): Offered[] {
  const words =
    query
      .toLowerCase()
      .match(/[\p{L}\d]{2,}/gu)
      ?.filter((word) => word !== "mcp") ?? [];
  const count = (text: string) => words.filter((word) => text.toLowerCase().includes(word)).length;
  const scored = catalog.map((tool) => ({ tool, score: 3 * count(tool.spec.name) + count(tool.spec.description) }));
  return scored
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score)
    .map(({ tool }) => tool);
}
