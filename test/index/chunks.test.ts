import fc from "fast-check";
import { expect, test } from "vitest";
import { chunksOf, MOST_CHARACTERS } from "../../src/tools/index/chunks.ts";
import { anyTermOf, termsOf } from "../../src/tools/index/terms.ts";

const body = (indent) => `${indent}total = total + compute_the_next_part(total)\n`.repeat(8);

test("code is cut at its definitions, each with its comment and its class's name", async () => {
  const text = `# Adds up.\ndef first():\n${body("    ")}\nclass Cart:\n    def add(self):\n${body("        ")}\n    def drop(self):\n${body("        ")}`;
  const chunks = await chunksOf("shop.py", text);
  expect(chunks.map(({ start, end, title }) => [start, end, title])).toEqual([
    [1, 10, "first"],
    [12, 21, "Cart, Cart.add"],
    [23, 31, "Cart.drop"],
  ]);
});

test("Markdown is cut at its headings, but not at a comment in a fence", async () => {
  const text = `# Install\n${body("")}\`\`\`sh\n# not a heading\n\`\`\`\n## Use\n${body("")}`;
  expect((await chunksOf("README.md", text)).map(({ title }) => title)).toEqual(["Install", "Use"]);
});

test("passages are bounded, lose no text, and lie at the lines that they state", async () => {
  const line = fc.oneof(
    fc.constantFrom("", "  ", "def f():", "    return 1", "# Heading", "```", "é😀 ".repeat(700)),
    fc.string({ maxLength: 200, size: "max" }),
  );
  const file = fc.tuple(fc.constantFrom("a.py", "a.md", "a.txt"), fc.array(line, { maxLength: 80, size: "max" }));
  const bare = (text) => text.replace(/\s/g, "");
  const holds = async ([path, lines]) => {
    const chunks = await chunksOf(path, lines.join("\n"));
    expect(bare(chunks.map(({ text }) => text).join(""))).toBe(bare(lines.join("")));
    for (const { start, end, text } of chunks) {
      expect([...text].length).toBeLessThanOrEqual(MOST_CHARACTERS);
      expect(bare(lines.slice(start - 1, end).join(""))).toContain(bare(text));
    }
  };
  await fc.assert(fc.asyncProperty(file, holds), { seed: 8, numRuns: 60 });
});

test("a name is found by its parts and whole, however it is spelt", () => {
  expect(termsOf("parseHTTPDate")).toEqual(["parse", "http", "date", "parsehttpdate"]);
  expect(termsOf("parse_http_date")).toEqual(termsOf("parseHTTPDate"));
  expect(termsOf("sha256 404 cafe\u0301 发票")).toEqual(["sha", "sha256", "404", "café", "发", "票"]);
});

test("a question loses its filler and its syntax", () => {
  expect(anyTermOf('where is the "cart" NEAR(x*')).toBe('"cart" OR "near" OR "x"');
  expect(anyTermOf("with")).toBe('"with"');
});
