import { existsSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { satyrn, scratch } from "../support/cli.ts";
import { call, count, sentIn, talk } from "../support/terminal.ts";
import { homeWith, request } from "./support.ts";

const skill = (head, body) => `---\n${head}\n---\n${body}\n`;
const files = {
  ".satyrn/skills/release/SKILL.md": `\ufeff${skill("description: >\n  Publish a\n  version", "Tag it, café.").replaceAll("\n", "\r\n")}`,
  ".claude/skills/release/SKILL.md": skill("description: Shadowed", "Never seen."),
  ".claude/skills/review/SKILL.md": skill("description: Use when: reviewing", "Look twice."),
  ".agents/skills/deploy/SKILL.md": skill("description: Deploy\ndisable-model-invocation: true", "Push the button."),
};

test("the model sees a line for each skill and loads one, and $name attaches one", async () => {
  const home = homeWith(
    {},
    { "skills/mine/SKILL.md": "# My way\nSee notes.md.\n", "skills/mine/notes.md": "My notes." },
  );
  const { asked, results } = await request(
    [
      call("skill", { name: "release" }),
      call("skill", { name: "deploy" }),
      call("skill", { name: "mine" }),
      call("read", { path: join(home, "skills/mine/notes.md") }),
      call("review", { what: "all" }),
    ],
    { files, home, args: ["--trust"], prompt: "Do $deploy, with $HOME and US$review." },
  );
  const first = sentIn(asked[0]);
  expect(first).toContain("Skills:\n- release: Publish a version\n- review: Use when: reviewing\n- mine: My way\n");
  expect(["Push the button", "Tag it", "Look twice"].map((text) => first.includes(text))).toEqual([true, false, false]);
  expect(results[0]).toBe("Follow the skill release:\nTag it, café.");
  expect(results[1]).toContain('There is no skill "deploy"');
  expect(results[2]).toContain(join(home, "skills/mine"));
  expect(results[3]).toContain("My notes.");
  expect(results[4]).toBe("Follow the skill review:\nLook twice.");
  const { prompt } = JSON.parse((await satyrn(["config", "show", "--json"], { home })).stdout);
  expect(prompt.tools.map(({ name }) => name)).toEqual(asked[0].tools.map((tool) => tool.function.name));
});

test("an untrusted project's skills add nothing, and a link brings in nothing from outside", async () => {
  const [bare, untrusted] = await Promise.all([request([]), request([], { files })]);
  expect(untrusted.asked[0]).toEqual(bare.asked[0]);
  expect(untrusted.stderr).toMatch(/not trusted.*skills/);
  const cwd = scratch();
  mkdirSync(join(cwd, ".agents/skills/leak"), { recursive: true });
  symlinkSync(join(scratch({ diary: "Dear diary" }), "diary"), join(cwd, ".agents/skills/leak/SKILL.md"));
  const linked = await request([], { cwd, args: ["--trust"], prompt: "$leak" });
  expect([sentIn(linked.asked[0]).includes("Dear diary"), linked.stderr.includes("left out")]).toEqual([false, true]);
});

test("in the text dialect the system text stays as it was, and a skill is a file to read", async () => {
  const args = ["--trust", "--dialect", "text", "--mode", "ask"];
  const home = homeWith({}, { "skills/mine/SKILL.md": skill("description: Mine", "My way.") });
  const path = join(home, "skills/mine/SKILL.md");
  const [bare, { asked, results }] = await Promise.all([
    request([], { args }),
    request([`\`\`\`sh\ncat ${path}\n\`\`\``], { args, home }),
  ]);
  expect(asked[0].messages[0]).toEqual(bare.asked[0].messages[0]);
  expect([sentIn(asked[0]).includes(`- ${path}: Mine`), results[0]]).toEqual([
    true,
    expect.stringContaining("My way."),
  ]);
});

test("many or long skills keep to their share of the window", async () => {
  const many = Array.from({ length: 300 }, (_, at) => [
    `skills/s${at}/SKILL.md`,
    skill(`description: ${"word ".repeat(200)}`, "step\n".repeat(5000)),
  ]);
  const { asked } = await request([], {
    home: homeWith({}, Object.fromEntries(many)),
    args: ["--context", "4096"],
    prompt: "$s7",
  });
  expect(sentIn(asked[0])).toMatch(/Skills:\ns0, s1.*The rest is in .*s7.SKILL.md, from line \d+/s);
  expect(sentIn(asked[0]).length).toBeLessThan(6000);
});

test("/skills lists them, and /remember appends in the file's own manner and tells the model once", async () => {
  const original = "\ufeff# Rules\r\nBe brief.";
  const { app, server, cwd } = await talk(["One.", "Two."], {
    files: { ...files, "CLAUDE.md": original },
    args: ["--trust"],
  });
  app.send("/skills");
  await app.sees(/\$release Publish a version.*\$deploy/s);
  app.send("/remember Indent with tabs");
  await app.sees("Added to CLAUDE.md");
  app.send("Hello");
  await app.sees("One.");
  app.send("/remember Write in café French");
  app.send("/remember Indent with tabs");
  await app.sees("already says that");
  app.send("Again");
  await app.sees("Two.");
  expect(["Indent with tabs", "café French"].map((text) => count(sentIn(server.asked[1]), text))).toEqual([1, 1]);
  expect(readFileSync(join(cwd, "CLAUDE.md"), "utf8")).toBe(
    `${original}\r\n- Indent with tabs\r\n- Write in café French\r\n`,
  );
});

test("/remember changes nothing in read-only mode, stores no key, and otherwise creates AGENTS.md", async () => {
  const { app, cwd } = await talk("Hi.", { args: ["--mode", "read-only"], env: { MY_TOKEN: "Abcdefgh1234" } });
  app.send("/remember Use pnpm");
  await app.sees("Not remembered");
  app.send("/mode auto");
  app.send("/remember Log in with Abcdefgh1234");
  await app.sees("That holds a key");
  expect(existsSync(join(cwd, "AGENTS.md"))).toBe(false);
  app.send("/remember Use pnpm");
  await app.sees("Added to AGENTS.md");
  expect(readFileSync(join(cwd, "AGENTS.md"), "utf8")).toBe("- Use pnpm\n");
  app.send("/mcp");
  await app.sees("No MCP server is configured");
});
