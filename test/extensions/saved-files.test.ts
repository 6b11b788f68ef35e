import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { TOOLS } from "../../src/config/choices.ts";
import { mcpEntries } from "../../src/config/mcp-servers.ts";
import { readSkill } from "../../src/tools/skill-file.ts";
import { scratch } from "../support/cli.ts";
import { sentIn } from "../support/terminal.ts";
import { request } from "./support.ts";

const utf16 = (text) => Buffer.from(`\ufeff${text}`, "utf16le");

function failure(work) {
  try {
    work();
  } catch (error) {
    return `${error.message} ${error.hint}`;
  }
}

describe(".mcp.json", () => {
  const read = (text) => mcpEntries(scratch({ ".mcp.json": text }), {}, true);

  test("may have comments, a last comma and other agents' keys", () => {
    const others = '"alwaysAllow": [], "disabledTools": [], "envFile": "a", "tags": [], "cwd": ".", "timeout": 60000';
    const text = `\ufeff// Mine\r\n{"mcpServers": {"é": {"command": "x", ${others},},}}\r\n`;
    expect(read(text)).toEqual({ é: { command: "x", cwd: expect.any(String) } });
    expect([read(""), read("{}")]).toEqual([{}, {}]);
  });

  test.each([
    ['{\n"mcpservers": {}}', ':2: unknown key "mcpservers". Did you mean "mcpServers"?'],
    ['{"mcpServers": {"a": {\n"command": "x",\n"disabeld": true}}}', /:3: .*Did you mean "disabled"/],
    ['{"mcpServers": {"a": {\n"args": "-y"}}}', /:2: .*Give a list/],
    ['{"mcpServers": {"a": {\n"command": "x"\n"args": []}}}', ":3: this is not valid JSON."],
    ['{"mcpServers": {\n“a”: {}}}', /:2: .*straight quotes/],
    ["```json\n{}\n```", "backticks"],
    ['{"servers": {}}', "lists no servers"],
    ["null", "lists no servers"],
    [utf16("{}"), "Save the file as UTF-8."],
  ])("%j names its mistake", (text, message) => expect(failure(() => read(text))).toMatch(message));
});

describe("a skill", () => {
  const read = (text) => readSkill(join(scratch({ "a/SKILL.md": text }), "a/SKILL.md"));
  const clean = "---\nname: a\ndescription: Déployer\ndisable-model-invocation: true\n---\nPush.\n";

  test.each([
    `\ufeff\n\n${clean}`,
    clean.replaceAll("\n", "\r"),
    clean.replaceAll("\n", " \r\n"),
    clean.replaceAll(" ", "\u00a0"),
    clean.replaceAll(": ", ":"),
    clean.replace("true", "Yes"),
  ])("%j reads like the clean one", (text) =>
    expect(read(text)).toMatchObject({ description: "Déployer", isManual: true, lines: ["Push."] }),
  );

  test.each([
    [clean.replace("description", "descripton"), ':3: unknown key "descripton". Did you mean "description"?'],
    [clean.replace("-model-", "_model_"), /:4: .*Did you mean "disable-model-invocation"/],
    [clean.replace("true", "ture"), /:4: .*true or false/],
    [clean.replace("---\nPush", "Push"), "front matter cannot be read"],
    [`\`\`\`markdown\n${clean}\`\`\``, "front matter cannot be read"],
    [utf16(clean), "Save the file as UTF-8."],
    ["\n", "it is empty"],
  ])("%j names its mistake", (text, message) => expect(failure(() => read(text))).toMatch(message));

  test("is found however its name is stored, and a mistyped $name gets a suggestion", async () => {
    const files = { [`.satyrn/skills/${"déployer".normalize("NFD")}/skill.md`]: clean };
    const { asked, stderr } = await request([], { files, args: ["--trust"], prompt: "$déployer, not $déplyer" });
    expect([sentIn(asked[0]), stderr]).toEqual([
      expect.stringContaining("Push."),
      expect.stringContaining("Did you mean $déployer?"),
    ]);
  });
});

test("instructions reach the model as clean text, or not at all", async () => {
  const { asked } = await request([], { files: { "AGENTS.md": "\ufeff\r\nUn café.\r\nDeux.\rTrois." } });
  expect(sentIn(asked[0])).toContain("AGENTS.md:\nUn café.\nDeux.\nTrois.");
  const refused = await request([], { files: { "AGENTS.md": utf16("Un café.") }, exitCode: 1 });
  expect([refused.asked, refused.stderr]).toEqual([
    [],
    expect.stringMatching(/AGENTS.md:1: .*Save the file as UTF-8/s),
  ]);
});

test("rules and hooks know the name of every tool that a model is offered", async () => {
  const settings = { web: { enabled: true, searxng: "http://127.0.0.1:1" }, lsp: { python: {} } };
  const files = { ".satyrn/skills/a/SKILL.md": "Push." };
  const { asked } = await request([], { settings, files, args: ["--trust"] });
  expect(TOOLS).toEqual(expect.arrayContaining(asked[0].tools.map((tool) => tool.function.name)));
});
