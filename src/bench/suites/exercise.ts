import { rmSync } from "node:fs";
import { basename, extname, join } from "node:path";
import { SatyrnError } from "../../base/errors.ts";
import { readRecord, readText } from "../../base/files.ts";
import { runCheck } from "./judge.ts";
import { applySteps } from "./reference.ts";
import { clearWay, isFolder, listTree, readTree, type Tree, textOf, writeTree } from "./tree.ts";
import type { Reference, Step, Task } from "./types.ts";

export interface Language {
  name: string;
  /** The programs that the tests need. */
  needs: string[];
  /** Runs the tests. `{tests}` stands for the test files. */
  command: string;
  /** A pattern that marks a skipped test, and what replaces it. */
  skip?: string[];
  seconds: number;
}

interface Files {
  solution: string[];
  test: string[];
  example: string[];
}

/** These hold the task's text, its solution and discussions of solutions. */
const WITHHELD = /^\.(meta|docs|approaches|articles)\//;
const BUILD_FILES = ["CMakeLists.txt", "Cargo.toml"];
/** Files that test runners load unasked. */
const RUNNER_HOOKS = /(^|\/)(conftest\.py|jest\.config\.\w+|[^/]+_test\.go)$/;

/** One Polyglot exercise, under Aider's protocol: two tries, the second with the failing tests' output. */
export function loadExercise(home: string, language: Language): Task {
  const slug = basename(home);
  const { files } = readRecord<{ files?: Files }>(join(home, ".meta", "config.json")) ?? {};
  if (!files?.solution || !files.test || !files.example) {
    throw new SatyrnError(`${home} does not list its files in .meta/config.json.`, "Use a complete copy of Polyglot.");
  }
  const editable = files.solution.filter((path) => !BUILD_FILES.includes(path) && !files.test.includes(path));
  const names = editable.join(", ");
  const command = language.command.replace("{tests}", files.test.map(quoted).join(" "));
  const reference = referenceOf(home, editable, files.example);
  return {
    id: `${language.name}/${slug}`,
    kind: "exercise",
    language: language.name,
    steps: "one",
    prompt: `${instructions(home)}\n\nImplement this in ${names}. Keep the names of the existing functions and classes, because the tests use them. Use only the standard library, and install nothing.`,
    question: false,
    named: editable,
    needs: language.needs,
    tries: 2,
    reference,
    prepare: async (folder) => writeTree(folder, startOf(home)),
    async judge(folder, _answer, exec) {
      for (const path of listTree(folder)) if (RUNNER_HOOKS.test(path)) rmSync(join(folder, path));
      clearWay(folder, "__pycache__");
      // Helper tests and build files are restored too. Cargo.toml stays, as some solutions need a crate.
      const fixed = [...startOf(home)].filter(([path]) => !editable.includes(path) && path !== "Cargo.toml");
      const tree = new Map(fixed);
      const [marker, replacement = ""] = language.skip ?? [];
      if (marker) for (const path of files.test) rewrite(tree, path, new RegExp(marker, "g"), replacement);
      writeTree(folder, tree);
      const { passed, output } = await runCheck(command, folder, language.seconds, exec);
      return { passed, output: output.replace(/\bin \d+\.\d+s\b/g, "").replaceAll(folder, slug) };
    },
    applyReference: (folder, exec) => applySteps(reference, folder, exec),
    retryPrompt: (output) =>
      `${output}\n\nThese failures come from the tests, which are right: leave them as they are. Fix the code in ${names}.`,
  };
}

const quoted = (path: string) => `'${path.replaceAll("'", "'\\''")}'`;

function instructions(home: string): string {
  return ["introduction.md", "instructions.md", "instructions.append.md"]
    .flatMap((name) => readText(join(home, ".docs", name))?.trim() ?? [])
    .join("\n\n");
}

function startOf(home: string): Tree {
  const tree = new Map([...readTree(home)].filter(([path]) => !WITHHELD.test(path)));
  // CMake would take the names of the sources from the folder's, which is not the exercise's here.
  rewrite(tree, "CMakeLists.txt", /get_filename_component\(exercise [^)]*\)/, `set(exercise ${basename(home)})`);
  return tree;
}

function rewrite(tree: Tree, path: string, pattern: RegExp, replacement: string): void {
  const entry = tree.get(path);
  if (entry) tree.set(path, { ...entry, bytes: Buffer.from(textOf(entry).replace(pattern, replacement)) });
}

/** Exercism's own solution, as steps. */
function referenceOf(home: string, editable: string[], examples: string[]): Reference {
  const sources = new Map<string, string>();
  const java = ".meta/src/reference/java";
  if (isFolder(join(home, java))) {
    for (const path of listTree(join(home, java))) sources.set(`src/main/java/${path}`, `${java}/${path}`);
  } else {
    for (const example of examples) {
      const target = editable.find((path) => extname(path) === extname(example));
      if (target && !sources.has(target)) sources.set(target, example);
    }
    sources.set("Cargo.toml", ".meta/Cargo-example.toml");
  }
  const reads = editable.map((path): Step => ({ tool: "read", path }));
  const writes = [...sources].flatMap(([path, source]): Step[] => {
    const content = readText(join(home, source));
    return content === undefined ? [] : [{ tool: "write", path, content }];
  });
  return { steps: [...reads, ...writes], answer: "Done." };
}
