// What a change may not do, whatever the verifiers say.
import { posix } from "node:path";
import picomatch from "picomatch";
import { plural } from "../base/text.ts";
import { type Change, diffOf, type Span } from "../workspace/worktree/changes.ts";
import type { Order } from "./types.ts";

const TEST_FOLDER = /(^|\/)(tests?|specs?|__tests__|__snapshots__|testdata|e2e)\//i;
const TEST_NAME =
  /(^|[._-])(tests?|spec)[._-]|^conftest\.py$|[a-z\d](Tests?|Spec)\.\w+$|^(jest|vitest)\.config\.|^pytest\.ini$/;
const PROSE = /\.(md|rst)$/i;
const CHECKER_NAME = /^(check|verify)(\.\w+)?$|(check|verif|test).*\.sh$/;
/** A line that adding a test may well replace. */
const HARMLESS_LINE = /^\s*($|import\b|from \S+ import\b|use\b|(const|let|var) .*= require\()/;
const TEST_SCRIPT = /"((?:pre|post)?test[\w:-]*)"\s*:\s*("(?:[^"\\]|\\.)*")/g;
const MOST_NAMED = 8;

function some(paths: readonly string[]): string {
  const more = paths.length > MOST_NAMED ? ` and ${paths.length - MOST_NAMED} more` : "";
  return paths.slice(0, MOST_NAMED).join(", ") + more;
}

/** By its place or name, or as a checking script that a verifier runs. */
function isTest(path: string, verifiers: readonly string[]): boolean {
  const name = posix.basename(path);
  const isRun = () => verifiers.some((command) => command.split(/[\s"';&|()/]+/).includes(name));
  return !PROSE.test(name) && (TEST_FOLDER.test(path) || TEST_NAME.test(name) || (CHECKER_NAME.test(name) && isRun()));
}

async function editsTo(span: Span, path: string): Promise<{ removed: string[]; added: string[] } | undefined> {
  const lines = (await diffOf(span, ["--unified=0", "--ignore-space-at-eol", "--", path])).split("\n");
  if (lines.some((line) => line.startsWith("Binary files"))) return undefined;
  const body = lines.slice(lines.findIndex((line) => line.startsWith("@@")) + 1 || lines.length);
  const marked = (sign: string) => body.filter((line) => line.startsWith(sign)).map((line) => line.slice(1));
  return { removed: marked("-"), added: marked("+") };
}

async function isRewritten(span: Span, { path, kind }: Change): Promise<boolean> {
  const edits = kind === "deleted" ? undefined : await editsTo(span, path);
  return !edits?.removed.every((line) => HARMLESS_LINE.test(line));
}

async function replacesTestScript(span: Span, path: string): Promise<boolean> {
  const { removed = [], added = [] } = (await editsTo(span, path)) ?? {};
  const scripts = (lines: string[]) =>
    [...lines.join("\n").matchAll(TEST_SCRIPT)].map(([, name, text]) => `${name} ${text}`);
  return scripts(removed).some((script) => !script.includes("no test specified") && !scripts(added).includes(script));
}

/** The existing tests that the change touched, and why it cannot pass if it did more than add to them. */
export async function testChanges(span: Span, changes: readonly Change[], verifiers: readonly string[]) {
  const existing = changes.filter(({ kind }) => kind !== "added");
  const tests = existing.filter(({ path }) => isTest(path, verifiers));
  const rewritten: string[] = [];
  for (const change of tests) if (await isRewritten(span, change)) rewritten.push(change.path);
  for (const { path } of existing) {
    if (posix.basename(path) === "package.json" && (await replacesTestScript(span, path))) rewritten.push(path);
  }
  const problem = rewritten.length > 0 ? `It rewrote or deleted existing tests: ${some(rewritten)}.` : undefined;
  return { touched: tests.map(({ path }) => path), problem };
}

export function pathProblem(changes: readonly Change[], { limits, folder }: Order): string | undefined {
  const { paths = [], maxFiles = Number.POSITIVE_INFINITY } = limits;
  if (changes.length > maxFiles) return `It changed ${plural(changes.length, "file")}, and may change ${maxFiles}.`;
  if (paths.length === 0) return undefined;
  const globs = paths.map((glob) => posix.join(folder, glob).replace(/\/$/, ""));
  const isAllowed = picomatch(
    globs.flatMap((glob) => [glob, glob === "." ? "**" : `${glob}/**`]),
    { dot: true },
  );
  const outside = changes.map(({ path }) => path).filter((path) => !isAllowed(path));
  return outside.length > 0 ? `It changed ${some(outside)}, and may change only ${paths.join(", ")}.` : undefined;
}
