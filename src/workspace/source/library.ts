import { isBuiltin } from "node:module";
import { grammarOf } from "./parser.ts";

const SCRIPT_GLOBALS =
  "console process document JSON Math Object Array Date Promise Number String Reflect Buffer".split(" ");
const SCRIPT_IMPORT = /\b([\w$]+)\s*(?:from\s*|=\s*require\()["']([^"']+)/g;
const PYTHON_MODULES = (
  "os sys re json csv math time datetime random logging shutil subprocess pathlib itertools functools collections " +
  "pickle copy glob io asyncio threading socket sqlite3 statistics textwrap argparse unittest urllib tomllib hashlib"
).split(" ");

/** The names by which a file reaches the common parts of its language's own library. */
export function libraryNames(path: string, text: string): Set<string> {
  const grammar = grammarOf(path) ?? "";
  const found = (pattern: RegExp) => [...text.matchAll(pattern)].map(([, name = "", from = ""]) => ({ name, from }));
  if (grammar === "python") {
    const imported = found(/^[ \t]*import (.+)/gm).flatMap(({ name }) => name.split(/\W+/));
    return new Set(PYTHON_MODULES.filter((name) => imported.includes(name)));
  }
  if (grammar === "go") return new Set(found(/^(?:import |\t)"(\w+)"$/gm).map(({ name }) => name));
  if (!/script|tsx/.test(grammar)) return new Set();
  const imported = found(SCRIPT_IMPORT);
  const globals = SCRIPT_GLOBALS.filter((global) => !imported.some(({ name }) => name === global));
  return new Set([...globals, ...imported.filter(({ from }) => isBuiltin(from)).map(({ name }) => name)]);
}
