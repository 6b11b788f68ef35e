import { tmpdir } from "node:os";
import { extname } from "node:path";
import { messageOf } from "../../base/errors.ts";
import { findProgram, run } from "../../base/process.ts";
import { childEnv } from "../../config/env.ts";
import { configPath } from "../../config/paths.ts";
import { parseToml } from "../../config/toml.ts";
import { childrenOf, MOST_CHARACTERS, type Node, withTree } from "./parser.ts";

export interface Problem {
  text: string;
  /** A standard module that is used and not imported. */
  module?: string;
  /** Any other name that nothing defines. */
  unknown?: string;
}

/** Compiles the text and never runs it. Undefined where there is no Python. */
async function pythonProblems(text: string): Promise<Problem[] | undefined> {
  const python = findProgram("python3");
  if (!python) return undefined;
  const options = { input: text, cwd: tmpdir(), env: childEnv(), extendEnv: false, timeout: 20_000 };
  const { exitCode, stdout } = await run(python, ["-I", "-S", "-B", configPath("check-python.py")], options);
  return exitCode === 0 ? JSON.parse(stdout) : undefined;
}

function firstError(node: Node): Node {
  const inner = node.isError ? undefined : node.children.find((child) => child?.hasError);
  return inner ? firstError(inner) : node;
}

/** JavaScript refuses a second `const`, `let` or `class` of one name, which a grammar alone lets pass. */
function declaredTwice(root: Node): string[] {
  const names = childrenOf(root)
    .map((node) => node.childForFieldName("declaration") ?? node)
    .filter(({ type }) => type === "lexical_declaration" || type === "class_declaration")
    .map((node) => (node.childForFieldName("name") ?? node.firstNamedChild?.childForFieldName("name"))?.text);
  return names.filter((name, at) => name && names.indexOf(name) < at).map((name) => `${name} is declared twice`);
}

async function problemsOf(path: string, text: string): Promise<Problem[]> {
  const extension = extname(path).toLowerCase();
  try {
    if (extension === ".json") JSON.parse(text);
    if (extension === ".toml") parseToml(text);
    if (/^\.ya?ml$/.test(extension))
      for (const { errors } of (await import("yaml")).parseAllDocuments(text)) if (errors[0]) throw errors[0];
  } catch (error) {
    return [{ text: `syntax error: ${messageOf(error).split("\n")[0]}` }];
  }
  const compiled = extension === ".py" && text.length <= MOST_CHARACTERS ? await pythonProblems(text) : undefined;
  const parsed = () =>
    withTree(path, text, (root) => {
      if (!root.hasError) return declaredTwice(root);
      const { row } = firstError(root).startPosition;
      return [`syntax error at line ${row + 1}: ${text.split("\n")[row]?.trim().slice(0, 120)}`];
    });
  return compiled ?? (await parsed())?.map((problem) => ({ text: problem })) ?? [];
}

/** What is wrong with a file after a change and was not before it: a syntax error, or a name that nothing defines. */
export async function newProblems(path: string, before: string | undefined, after: string): Promise<Problem[]> {
  const now = await problemsOf(path, after);
  if (now.length === 0 || before === undefined) return now;
  const kind = ({ text }: Problem) => (text.startsWith("syntax error") ? "syntax" : text);
  const known = new Set((await problemsOf(path, before)).map(kind));
  return now.filter((problem) => !known.has(kind(problem)));
}
