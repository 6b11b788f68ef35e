import { basename, dirname, extname, join } from "node:path";
import { shellQuote as quote } from "../base/family.ts";
import { readText } from "../base/files.ts";

const PYTHON_TEST = /(^|\/)(test_[^/]*|[^/]*_test)\.py$/;
const SCRIPT_TEST = /[._](test|spec)\.[cm]?[jt]sx?$|(^|\/)(tests?|__tests__)\/.*\.[cm]?[jt]sx?$|^tests?\.[cm]?js$/;
/** Up to this many test files are all run; beyond it, only those named after a changed file. */
const FEW = 12;

function related(tests: string[], changed: readonly string[]): string[] {
  const stems = changed.map((path) => basename(path, extname(path)));
  return tests.length <= FEW
    ? tests
    : tests.filter((test) => stems.some((stem) => basename(test).includes(stem))).slice(0, FEW);
}

function python(folder: string, tests: string[]): string {
  const usesUnittest = tests.every((test) => readText(join(folder, test))?.includes("TestCase"));
  const interpreter = readText(join(folder, ".venv", "pyvenv.cfg")) === undefined ? "python3" : ".venv/bin/python";
  const isScript = tests.every((test) => !/def test/.test(readText(join(folder, test)) ?? ""));
  if (isScript) return tests.map((test) => `${interpreter} ${quote(test)}`).join(" && ");
  const runner = usesUnittest ? "unittest -f" : "pytest -qx --tb=short -p no:cacheprovider";
  return `${interpreter} -m ${runner} ${tests.map(quote).join(" ")}`;
}

function script(folder: string, tests: string[], all: number): string | undefined {
  let command: unknown;
  try {
    command = JSON.parse(readText(join(folder, "package.json")) ?? "{}").scripts?.test;
  } catch {
    return undefined;
  }
  if (typeof command !== "string" || command.includes("no test specified")) {
    return tests.every((test) => /["']node:(test|assert)/.test(readText(join(folder, test)) ?? ""))
      ? `node --test ${tests.map(quote).join(" ")}`
      : undefined;
  }
  if (tests.length < all) return `npm test --silent -- ${tests.map(quote).join(" ")}`;
  // Starting npm takes longer than a small suite does.
  return /^node [^&|;]*$/.test(command) ? command : "npm test --silent";
}

/** The command for the project's own tests that bear on `changed`, or for all of them when that is empty and they are few. */
export function testCommand(folder: string, listed: readonly string[], changed: readonly string[]): string | undefined {
  const touches = (ending: RegExp) => changed.length === 0 || changed.some((path) => ending.test(path));
  const pythonTests = touches(/\.py$/)
    ? related(
        listed.filter((path) => PYTHON_TEST.test(path)),
        changed,
      )
    : [];
  if (pythonTests.length > 0) return python(folder, pythonTests);
  const all = touches(/\.[cm]?[jt]sx?$/) ? listed.filter((path) => SCRIPT_TEST.test(path)) : [];
  const scriptTests = related(all, changed);
  if (scriptTests.length > 0) return script(folder, scriptTests, all.length);
  const packages = changed.filter((path) => path.endsWith(".go")).map(dirname);
  const tested = packages.filter((name) => listed.some((path) => path.endsWith("_test.go") && dirname(path) === name));
  if (tested.length > 0) return `go test ${[...new Set(tested)].map((name) => quote(`./${name}`)).join(" ")}`;
  return listed.includes("Cargo.toml") && changed.some((path) => path.endsWith(".rs"))
    ? "cargo test -q --offline"
    : undefined;
}
