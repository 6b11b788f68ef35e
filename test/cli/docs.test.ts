import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, normalize } from "node:path";
import { parse } from "unbash";
import { afterEach, describe, expect, test, vi } from "vitest";
import { loadFolder } from "../../src/bench/suites/folder.ts";
import { loadWorkflow } from "../../src/board/workflow.ts";
import { buildProgram } from "../../src/cli/program.ts";
import { mcpEntries } from "../../src/config/mcp-servers.ts";
import { loadSettings } from "../../src/config/settings.ts";
import { readSkill } from "../../src/tools/skill-file.ts";
import { scratch } from "../support/cli.ts";

const names = ["README.md", "CONTRIBUTING.md", ...readdirSync("docs").map((name) => join("docs", name))];
const pages = new Map(names.filter((name) => name.endsWith(".md")).map((name) => [name, readFileSync(name, "utf8")]));
const program = await buildProgram(() => true);
const FENCE = /^```(\w*)\n(.*?)^```/gms;

const found = (pattern) =>
  [...pages].flatMap(([page, text]) => [...text.matchAll(pattern)].map((match) => [page, ...match.slice(1)]));

afterEach(() => vi.unstubAllEnvs());

describe("a command in the docs", () => {
  const lines = [
    ...found(/^(?: {4}|(?<=^```sh\n(?:[^`].*\n)*))(?:.*\| )?(satyrn(?: .*)?)$/gm),
    ...found(/`(satyrn [^`]+)`/g),
    // The tables of commands leave the program's name out.
    ...found(/^\| command \| does \|\n((?:\|.*\n)+)/gm).flatMap(([page, rows]) =>
      [...rows.matchAll(/^\| `(?!satyrn|\/)([^`]+)`/gm)].map(([, usage]) => [page, `satyrn ${usage}`]),
    ),
  ];

  function wordsOf(line) {
    const bare = line.split(/ {2}/)[0].replace(/\[|\]|\\\| (?=--)|\.\.\./g, "");
    const [{ command }] = parse(bare.split(" \\| ")[0]).commands;
    return command.suffix.map(({ value }) => value);
  }

  test.each(lines)("%s: %s", (_, line) => {
    let [command, words] = [program, wordsOf(line)];
    while (command.commands.length > 0 && /^\w/.test(words[0] ?? "")) {
      const [name, ...rest] = words;
      expect(command.commands.map((each) => each.name())).toContain(name);
      [command, words] = [command.commands.find((each) => each.name() === name), rest];
    }
    command = command.commands.find((each) => each.name() === command._defaultCommandName) ?? command;
    const own = words.includes("--") ? words.slice(0, words.indexOf("--")) : words;
    for (const [at, word] of own.entries()) {
      if (!word.startsWith("-")) continue;
      const option = command.options.find(({ long, short }) => [long, short].includes(word));
      expect(option, word).toBeDefined();
      // A value in capitals stands for any.
      const value = option.required ? own[at + 1] : undefined;
      if (value && !/^[A-Z]+$/.test(value)) option.parseArg?.(value, option.defaultValue);
    }
  });
});

describe("a sample in the docs", () => {
  const LOADERS = {
    toml(text) {
      if (/^prompt =/m.test(text)) return loadFolder(scratch({ "task.toml": text }));
      vi.stubEnv("SATYRN_HOME", scratch({ "settings.toml": text }));
      return loadSettings();
    },
    json: (text) => mcpEntries(scratch({ ".mcp.json": text }), {}, true),
    dot: (text) => loadWorkflow(scratch({ ".satyrn/workflow.dot": text, "rubric.md": "Be brief." }), true),
    markdown: (text) => readSkill(join(scratch({ "SKILL.md": text }), "SKILL.md")),
  };
  const samples = [
    ...found(FENCE).filter(([, language]) => language in LOADERS),
    ...found(/\n\n( {4}(?:\[\w+\]|\w+ = ).*\n(?: {4}.*\n|\n)*)/g).map(([page, text]) => [page, "toml", text]),
  ];

  test.each(samples)("%s: %s loads", (_, language, text) => expect(() => LOADERS[language](text)).not.toThrow());
});

test.each(found(/\]\((?!http)([^)#]*\.md|)(?:#([^)]+))?\)/g))(
  "%s: the link to %s %s leads there",
  (page, to, anchor) => {
    const text =
      pages.get(to ? normalize(join(dirname(page), to)) : page) ?? readFileSync(join(dirname(page), to), "utf8");
    const anchors = [...text.replace(FENCE, "").matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
    expect([undefined, ...anchors]).toContain(anchor);
  },
);
