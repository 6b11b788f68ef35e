import { spawnSync } from "node:child_process";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { shellQuote } from "../../src/base/family.ts";
import { findProgram } from "../../src/base/process.ts";
import { analyse } from "../../src/guard/shell/analyse.ts";
import { scratch } from "../support/cli.ts";
import { guardFor } from "./support.ts";

const folder = scratch({ a: "a" });
const RUNS = Number(process.env.FUZZ_RUNS ?? 1);

const SYNTAX = [
  ..." \n\t;|&(){}[]'\"`\\#$=!*?,-",
  "  ",
  "&&",
  "||",
  "$(",
  "$((",
  "))",
  "${x:-",
  "${",
  "<(",
  "<<E\n",
  "<<'E'\n",
  "\nE\n",
  "<<<",
  "\\\n",
  "$'",
  "\r",
  "x",
  "x=",
];
const WORDS = [
  "echo ",
  "true ",
  "cat a ",
  "[[ ",
  " ]]",
  "if ",
  "then ",
  "fi",
  "case x in ",
  "esac",
  "bash -c ",
  "eval ",
  "env ",
  "time ",
];

/** Fragments around one harmless command that leaves a mark. They hold no slash, dot or redirection to a file. */
const soup = fc
  .array(fc.oneof(fc.constantFrom(...SYNTAX), fc.constantFrom(...WORDS), fc.constant("touch mark")), {
    minLength: 2,
    maxLength: 10,
  })
  .map((pieces) => `echo ${pieces.join("")}`);

test.skipIf(!findProgram("bash"))("what is judged to only read does not write when bash runs it", async () => {
  const guard = guardFor(folder, { sandboxed: false });
  let run = 0;
  const property = fc.asyncProperty(soup, async (command) => {
    if ((await guard.command(command)).verdict !== "allow" || !command.includes("touch")) return;
    rmSync(join(folder, "mark"), { force: true });
    spawnSync("bash", ["-c", command], { cwd: folder, stdio: ["ignore", "pipe", "pipe"] });
    run++;
    expect(existsSync(join(folder, "mark")), command).toBe(false);
  });
  await fc.assert(property, { seed: 7, numRuns: 600 * RUNS });
  expect(run).toBeGreaterThan(25);
});

test("a denied program is found however it is nested", async () => {
  const nestings = [
    (inner) => `ls && ${inner}`,
    (inner) => `echo "$( ${inner}\n)"`,
    (inner) => `cat <( ${inner}\n)`,
    (inner) => `if true; then ${inner}\nfi`,
    (inner) => `for x in 1; do ${inner}\ndone`,
    (inner) => `f() { ${inner}\n}`,
    (inner) => `echo \${x:-$( ${inner}\n)}`,
    (inner) => `bash -lc ${shellQuote(inner)}`,
    (inner) => `eval ${shellQuote(inner)}`,
    (inner) => `find . -exec sh -c ${shellQuote(inner)} \\;`,
    (inner) => `ls | xargs -n 1 env A=1 sh -c ${shellQuote(inner)}`,
  ];
  const guard = guardFor(folder, { deny: ["bash(deploy)"] });
  const property = fc.asyncProperty(fc.array(fc.constantFrom(...nestings), { maxLength: 4 }), async (chosen) => {
    const command = chosen.reduce((inner, nest) => nest(inner), "de'pl'oy now");
    expect((await guard.command(command)).verdict, command).not.toBe("allow");
  });
  await fc.assert(property, { seed: 7, numRuns: 300 * RUNS });
});

test("any text gets a ruling", async () => {
  const guard = guardFor(folder);
  const text = fc.tuple(
    fc.constantFrom("", "cat ", "rm ", "git -C ", "cd ", "find -name ", "> "),
    fc.string({ unit: "binary" }),
    soup,
  );
  const property = fc.asyncProperty(text, async (pieces) => {
    expect((await guard.command(pieces.join(""))).reason).not.toMatch(/^$|could not be read$/);
  });
  await fc.assert(property, { seed: 7, numRuns: 300 * RUNS });
});

test.each([
  ["substitutions", "$(".repeat(5000)],
  ["wrappers", `${"env ".repeat(50_000)}ls`],
  ["commands", "ls;".repeat(50_000)],
  ["characters", `echo ${"a".repeat(2e6)}`],
])("too many %s are a doubt, not a crash", (_, command) => {
  expect(analyse(command, folder).doubts).not.toEqual([]);
});
