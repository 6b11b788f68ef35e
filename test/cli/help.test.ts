import { describe, expect, test } from "vitest";
import { buildProgram } from "../../src/cli/program.ts";
import { satyrn } from "../support/cli.ts";

const withDescendants = (command) => [command, ...command.commands.flatMap(withDescendants)];
const pathOf = (command) => (command.parent ? [...pathOf(command.parent), command.name()] : []);
const commands = withDescendants(await buildProgram(() => true));

function helpOf(command) {
  let help = "";
  command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
  return help;
}

describe.each(commands.map((command) => [["satyrn", ...pathOf(command)].join(" "), command]))("%s", (name, command) => {
  test("has an example of itself in --help, with no flag that it lacks", () => {
    const examples = helpOf(command).split(/\nExamples?:\n/)[1] ?? "";
    expect(examples).toContain(name);
    if (!command.parent) return;
    const known = withDescendants(command).flatMap(({ options }) => options.map(({ long }) => long));
    const words = examples.replace(/"[^"\n]*"|'[^'\n]*'| -- .*/g, "");
    const own = words.split("\n").map((line) => line.split(name)[1]?.split("|")[0] ?? "");
    for (const flag of own.join(" ").match(/--[a-z-]+/g) ?? []) expect(known).toContain(flag);
  });
});

test.each([
  [["stauts"], "status"],
  [["history", "shwo"], "show"],
  [["config", "shwo"], "show"],
  [["runs", "aply"], "apply"],
  [["mcp", "lsit"], "list"],
  [["code", "--mdoe", "ask"], "--mode"],
  [["code", "--mode", "atuo"], "auto"],
])("%j is wrong usage, and gets a suggestion", async (args, meant) => {
  const { exitCode, stderr } = await satyrn(args);
  expect(stderr).toMatch(new RegExp(`Did you mean "?${meant}`));
  expect(exitCode).toBe(2);
});

test("a size may be typed as two words", async () => {
  const { stdout } = await satyrn("models --ram 16 gb --context 32 K --json".split(" "));
  expect(JSON.parse(stdout)).toMatchObject({
    machine: { ramBytes: 16 * 2 ** 30 },
    models: expect.arrayContaining([expect.objectContaining({ context: 32768 })]),
  });
});

test("a request given without a command is told how", async () => {
  expect((await satyrn(["write a parser"])).stderr).toContain("satyrn code -p");
});
