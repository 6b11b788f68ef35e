import { type ASTNode, type AttributeASTNode, type EdgeTargetASTNode, parse } from "ts-graphviz/ast";
import { SatyrnError } from "../base/errors.ts";
import { copyingHint } from "../config/mistakes.ts";

export interface Attribute {
  name: string;
  value: string;
  line: number;
}

export interface Dot {
  attributes: Attribute[];
  /** In the order of their first mention. */
  nodes: Map<string, { line: number; attributes: Attribute[] }>;
  edges: { from: string; to: string; line: number; attributes: Attribute[] }[];
}

export const mistakeAt = (path: string, line: number, problem: string, hint: string) =>
  new SatyrnError(`${path}:${line}: ${problem}`, hint);

const lineOf = (node: ASTNode) => node.location?.start.line ?? 1;
const namesOf = (target: EdgeTargetASTNode) =>
  (target.type === "NodeRef" ? [target] : target.children).map(({ id }) => id.value);

function attributesOf(nodes: readonly ASTNode[]): Attribute[] {
  return nodes
    .filter((node): node is AttributeASTNode => node.type === "Attribute")
    .map((node) => ({ name: String(node.key.value), value: node.value.value, line: lineOf(node) }));
}

function syntaxError(path: string, text: string, error: unknown): SatyrnError {
  const { cause } = error as { cause?: { location?: { start: { line: number } }; found?: string | null } };
  const line = cause?.location?.start.line ?? 1;
  const written = text.split("\n")[line - 1] ?? "";
  const problem = `This is not valid DOT${cause?.found ? `, at ${JSON.stringify(cause.found)}` : ""}.`;
  let hint = 'A workflow looks like: digraph { backlog -> "in progress" -> done }';
  if (/\w-\w/.test(written)) hint = "Put a name that holds a hyphen in double quotes.";
  else if (cause?.found === null && text.trim()) hint = "A closing brace, bracket or quote is missing.";
  return mistakeAt(path, line, problem, copyingHint(text, line) ?? hint);
}

/** A directed graph, with its chains, groups, subgraphs and defaults spelt out. */
export function parseDot(path: string, text: string): Dot {
  const dot: Dot = { attributes: [], nodes: new Map(), edges: [] };
  // DOT takes curly quotes for letters, which would make two states of one name.
  const curly = text.split("\n").findIndex((line) => /[“”]/.test(line.replace(/"(\\.|[^"\\])*"|(\/\/|#).*/g, "")));
  if (curly >= 0) throw mistakeAt(path, curly + 1, "This line has curly quotes.", 'Use straight quotes (").');

  function walk(statements: readonly ASTNode[], inherited: { Node: Attribute[]; Edge: Attribute[] }): void {
    const defaults = { ...inherited };
    const mention = (name: string, line: number, attributes: Attribute[] = []) => {
      const node = dot.nodes.get(name) ?? { line, attributes: defaults.Node };
      dot.nodes.set(name, { ...node, attributes: [...node.attributes, ...attributes] });
    };
    for (const statement of statements) {
      const [line, own] = [lineOf(statement), attributesOf(statement.children)];
      if (statement.type === "Attribute") dot.attributes.push(...attributesOf([statement]));
      else if (statement.type === "Subgraph") walk(statement.children, defaults);
      else if (statement.type === "Node") mention(statement.id.value, line, own);
      else if (statement.type === "AttributeList") {
        if (statement.kind === "Graph") dot.attributes.push(...own);
        else defaults[statement.kind] = [...defaults[statement.kind], ...own];
      } else if (statement.type === "Edge") {
        const groups = statement.targets.map(namesOf);
        for (const name of groups.flat()) mention(name, line);
        const attributes = [...defaults.Edge, ...own];
        dot.edges.push(
          ...groups.flatMap((group, at) =>
            group.flatMap((from) => (groups[at + 1] ?? []).map((to) => ({ from, to, line, attributes }))),
          ),
        );
      }
    }
  }

  let statements: ASTNode[];
  try {
    statements = parse(text).children;
  } catch (error) {
    throw syntaxError(path, text, error);
  }
  const graph = statements.find((statement) => statement.type === "Graph");
  if (!graph?.directed)
    throw mistakeAt(
      path,
      graph ? lineOf(graph) : 1,
      "A workflow has directions.",
      "Write digraph, and -> between states.",
    );
  walk(graph.children, { Node: [], Edge: [] });
  return dot;
}
