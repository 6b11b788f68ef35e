import { childrenOf, type Node, withTree } from "./parser.ts";

/** One top-level part of a file, or one member of a class. Lines count from 0, and `end` is exclusive. */
export interface Item {
  /** `main` is Python's and Node's "when run as a program" block. */
  kind: "definition" | "value" | "import" | "exports" | "main" | "statement" | "comment";
  /** Empty for what has no name. */
  name: string;
  /** Equal for two versions of the same thing; empty where only the text can tell. */
  key: string;
  /** The first line of the comment above it, or `start`. */
  lead: number;
  start: number;
  end: number;
  /** The line after the header, and the line after the docstring that follows it. */
  body: number;
  code: number;
  members?: Item[];
  /** The other names that the same lines declare, as `b` in `const a = 1, b = 2`. */
  alongside?: string[];
  /** The functions in the object that is its value. */
  methods?: string[];
  /** Set on a method that came without its class. */
  isBareMethod?: boolean;
}

export interface Outline {
  items: Item[];
  broken: boolean;
}

const IMPORT = /^(future_)?import_|^(use_declaration|preproc_include|using_directive|package_(clause|declaration))$/;
const CONTAINER = /^(abstract_)?class(_|$)|^(impl|trait|mod)_item$|^(namespace_de|interface_declaration|module$)/;
const DEFINITION = /function|method|constructor|^(struct|enum|union|record|type|macro)_/;
const VALUE =
  /^(lexical|variable|const|var|field|property)_(declaration|definition|signature)$|^(const|static)_item$|field_definition$|^assignment/;
const CALLABLE = /function|lambda|^class$/;
const DECLARATOR = /_(declarator|spec)$/;
const CALL = "call ";
const PREFIX = /^(decorator|attribute_item)$/;

/** The declaration inside an export, a decorator or a statement that only wraps it. */
function unwrap(node: Node): Node {
  const inner =
    node.childForFieldName("declaration") ??
    node.childForFieldName("definition") ??
    (/^(expression_statement|template_declaration)$/.test(node.type) ? node.lastNamedChild : null);
  return inner ? unwrap(inner) : node;
}

/** The node that holds a declaration's name and value. */
function declarator(node: Node): Node {
  const inner = node.childForFieldName("declarator") ?? childrenOf(node).find(({ type }) => DECLARATOR.test(type));
  return inner && !node.childForFieldName("name") ? declarator(inner) : node;
}

function nameOf(node: Node): string {
  const holder = declarator(node);
  const named = ["name", "left", "property", "type"].map((field) => holder.childForFieldName(field)).find(Boolean);
  return named?.text ?? (/identifier$/.test(holder.type) ? holder.text : "");
}

/** What tells apart things of one name: a getter from its setter, methods of two Go types, impls of two traits. */
function qualifier(outer: Node, node: Node): string {
  const accessor = /^(?:static\s+)?([gs]et)\s+\S|^@\w+\.(setter|deleter)/.exec(outer.text.slice(0, 120));
  const receiver = node.childForFieldName("receiver")?.text.match(/\w+/g)?.at(-1);
  const trait = node.type === "impl_item" ? `impl ${node.childForFieldName("trait")?.text ?? ""}` : undefined;
  return accessor?.[1] ?? accessor?.[2] ?? receiver ?? trait ?? "";
}

function classify(outer: Node, node: Node): Pick<Item, "kind" | "name" | "key"> {
  const unnamed = (kind: Item["kind"], key = "") => ({ kind, name: "", key });
  if (/comment|hash_bang|shebang|php_tag|^string$/.test(node.type)) return unnamed("comment");
  const head = outer.text.slice(0, 400);
  if (IMPORT.test(node.type) || /^(const|let|var)\s[^=]*=\s*require\(/.test(head)) {
    const module = /^from\s+(\S+)|(?:from\s*|require\()["']([^"']+)/.exec(head);
    return unnamed(
      "import",
      module ? `import ${head.startsWith("import type") ? "type " : ""}${module[1] ?? module[2]}` : "",
    );
  }
  if (/^(module\.exports\s*=|export\s*\{[^}]*\}\s*;?$|__all__\s*=)/.test(head)) return unnamed("exports", "exports");
  if (/^if\b.*(__name__|require\.main|import\.meta\.(main|url))/.test(head)) return unnamed("main", "main");
  const isValue = VALUE.test(node.type);
  const name = isValue || DEFINITION.test(node.type) || CONTAINER.test(node.type) ? nameOf(node) : "";
  if (!name) return unnamed("statement");
  const kind = isValue && !CALLABLE.test(assignedIn(node)?.type ?? "") ? "value" : "definition";
  return { kind, name: name.replace(/^(module\.)?exports\.|^.*::/, ""), key: `${qualifier(outer, node)} ${name}` };
}

function endOf(node: Node): number {
  return node.endPosition.row + (node.endPosition.column === 0 ? 0 : 1);
}

function assignedIn(node: Node): Node | null {
  const holder = declarator(node);
  return holder.childForFieldName("value") ?? holder.childForFieldName("right");
}

function methodsIn(value: Node | null): string[] {
  return (value?.type === "object" ? childrenOf(value) : [])
    .filter((member) => member.type === "method_definition" || CALLABLE.test(assignedIn(member)?.type ?? ""))
    .flatMap((member) => member.firstNamedChild?.text ?? []);
}

/** A call that gives a function a title, as a test or a route does: `test("adds", () => {})`. */
function titledCall(node: Node): { key: string; body: Node | null } | undefined {
  const args = node.type === "call_expression" ? node.childForFieldName("arguments") : null;
  const [title, ...rest] = args ? childrenOf(args) : [];
  const work = rest.find(({ type }) => CALLABLE.test(type));
  if (!title || !work || !/string$/.test(title.type)) return undefined;
  const callee = node.childForFieldName("function")?.text.replace(/\.(only|skip)$/, "");
  return { key: `${CALL}${callee} ${title.text.slice(1, -1)}`, body: work.childForFieldName("body") };
}

export const isCall = (item: Item) => item.key.startsWith(CALL);

function toItem(outer: Node, withCalls: boolean): Item {
  const node = unwrap(outer);
  const start = outer.startPosition.row;
  const item: Item = {
    ...classify(outer, node),
    lead: start,
    start,
    end: endOf(outer),
    body: start + 1,
    code: start + 1,
    alongside: childrenOf(node)
      .filter(({ type }) => DECLARATOR.test(type))
      .slice(1)
      .map(nameOf),
    methods: methodsIn(assignedIn(node)),
  };
  const call = withCalls ? titledCall(node) : undefined;
  if (call) {
    const inner = call.body ? itemsOf(childrenOf(call.body), true) : [];
    const body = (call.body ?? node).startPosition.row + 1;
    const isGroup = inner.some(isCall) && item.end > body;
    return { ...item, kind: "definition", key: call.key, body, code: body, members: isGroup ? inner : undefined };
  }
  const block = node.childForFieldName("body");
  if (!block) return item;
  const header = block.text.startsWith("{") ? block : node.children.findLast((child) => child?.type === ":");
  item.body = (header ?? node).startPosition.row + 1;
  const first = block.firstNamedChild;
  item.code = first && unwrap(first).type === "string" ? endOf(first) : item.body;
  if (CONTAINER.test(node.type) && item.end > item.body) {
    item.members = itemsOf([...childrenOf(node).filter(({ type }) => type === "comment"), ...childrenOf(block)]);
  }
  return item;
}

function itemsOf(nodes: Node[], withCalls = false): Item[] {
  const items: Item[] = [];
  let prefix: number | undefined;
  for (const node of nodes) {
    if (PREFIX.test(node.type)) {
      prefix ??= node.startPosition.row;
      continue;
    }
    const item = toItem(node, withCalls);
    item.lead = item.start = prefix ?? item.start;
    prefix = undefined;
    const last = items.at(-1);
    if (last && item.start < last.end) {
      last.end = Math.max(last.end, item.end);
      if (item.name) last.alongside?.push(item.name);
      continue;
    }
    const describes = last?.kind === "comment" && last.end === item.start;
    if (describes && item.kind === "comment") last.end = item.end;
    else if (describes && item.kind !== "import") items[items.length - 1] = { ...item, lead: last.lead };
    else items.push(item);
  }
  return items;
}

/** `withCalls` takes tests, routes and their like for definitions, without a name and with their title in the key. */
export function outline(path: string, text: string, withCalls = false): Promise<Outline | undefined> {
  return withTree(path, text, (root) => ({ items: itemsOf(childrenOf(root), withCalls), broken: root.hasError }));
}

/** Every item, each class followed by its members. */
export function flatten(items: readonly Item[]): Item[] {
  return items.flatMap((item) => [item, ...flatten(item.members ?? [])]);
}
