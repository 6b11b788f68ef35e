import { createRequire } from "node:module";
import { extname } from "node:path";
import type { Language, Node } from "@vscode/tree-sitter-wasm";

export type { Node };

const GRAMMARS: Record<string, string[]> = {
  python: [".py", ".pyi"],
  javascript: [".js", ".mjs", ".cjs", ".jsx"],
  typescript: [".ts", ".mts", ".cts"],
  tsx: [".tsx"],
  go: [".go"],
  rust: [".rs"],
  java: [".java"],
  cpp: [".c", ".h", ".cc", ".cpp", ".cxx", ".hpp"],
  "c-sharp": [".cs"],
  ruby: [".rb"],
  php: [".php"],
  bash: [".sh", ".bash"],
};

/** Parsing takes about a second for this much; longer files are handled as plain lines. */
export const MOST_CHARACTERS = 2_000_000;

const wasmPath = (name: string) => createRequire(import.meta.url).resolve(`@vscode/tree-sitter-wasm/wasm/${name}`);
const languages = new Map<string, Promise<Language>>();
let library: Promise<typeof import("@vscode/tree-sitter-wasm")> | undefined;

export function grammarOf(path: string): string | undefined {
  const extension = extname(path).toLowerCase();
  return Object.keys(GRAMMARS).find((name) => GRAMMARS[name]?.includes(extension));
}

async function start() {
  const { default: treeSitter } = await import("@vscode/tree-sitter-wasm");
  await treeSitter.Parser.init({ locateFile: wasmPath });
  return treeSitter;
}

/** What `read` makes of the file's syntax tree; undefined for a language without a grammar. */
export async function withTree<T>(path: string, text: string, read: (root: Node) => T): Promise<T | undefined> {
  const grammar = grammarOf(path);
  if (!grammar || text.length > MOST_CHARACTERS) return undefined;
  library ??= start();
  const { Language, Parser } = await library;
  const language = languages.get(grammar) ?? Language.load(wasmPath(`tree-sitter-${grammar}.wasm`));
  languages.set(grammar, language);
  const parser = new Parser();
  const tree = parser.setLanguage(await language).parse(text);
  try {
    return tree ? read(tree.rootNode) : undefined;
  } finally {
    tree?.delete();
    parser.delete();
  }
}

export function childrenOf(node: Node): Node[] {
  return node.namedChildren.filter((child) => child !== null);
}
