import { appendFileSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { estimateTokens } from "../../src/base/text.ts";
import { createGuard } from "../../src/guard/guard.ts";
import { listFiles, searchText } from "../../src/workspace/search.ts";
import { project } from "../support/file-tools.ts";

const numbered = (count) => Array.from({ length: count }, (_, n) => `line ${n + 1}\n`).join("");

describe("read", () => {
  test("gives a small file bare", async () => {
    expect(await project({ f: "\ufeff\ta\r\nb\r\n" }).call("read", { path: "f" })).toEqual({ content: "\ta\nb" });
  });

  test("pages through a file within the budget, missing no line", async () => {
    const { call } = project({ f: numbered(500) });
    let seen = "";
    for (let offset = 1; offset; ) {
      const { content } = await call("read", { path: "f", offset }, 300);
      expect(estimateTokens(content)).toBeLessThanOrEqual(300);
      seen += content.replace(/\[lines.*$/, "");
      offset = Number(/Next: offset (\d+)/.exec(content)?.[1]);
    }
    expect(seen).toBe(numbered(500));
  });

  test("reads a file of a gigabyte by pages", async () => {
    const { call, folder } = project({ f: numbered(5000) });
    truncateSync(join(folder, "f"), 1e9);
    appendFileSync(join(folder, "f"), "\n");
    const { content } = await call("read", { path: "f", offset: 4000, limit: 2 });
    expect(content).toBe("line 4000\nline 4001\n[lines 4000-4001 of a 1.0 GB file. Next: offset 4002.]");
    expect((await call("edit", { path: "f", old: "a", new: "b" })).content).toContain("over the limit");
  });

  test.each([
    [{ path: "bin" }, "binary file of 3 B"],
    [{ path: "wide" }, "UTF-16"],
    [{ path: "src" }, "main.py\nutil/"],
    [{ path: "empty" }, "[empty file]"],
    [{ path: "src/mian.py" }, "Did you mean src/main.py?"],
    [{ path: "/app/src/main.py" }, "Did you mean src/main.py?"],
    [{ path: "src/main.py", offset: 9 }, "it has 3 lines"],
    [{ path: "src/main.py", offset: -1 }, "line 3\n[lines 3-3 of 3.]"],
    [{ path: "caf\u00e9" }, "decomposed"],
    [{ path: "min.js" }, "[line cut]"],
  ])("%j", async (args, answer) => {
    const { call } = project({
      bin: "a\0b",
      wide: Buffer.from("\ufeffhi", "utf16le"),
      "src/main.py": numbered(3),
      "src/util/a.py": "",
      empty: "",
      "cafe\u0301": "decomposed",
      "min.js": "a=1;".repeat(50_000),
    });
    const { content } = await call("read", args, 200);
    expect(content).toContain(answer);
    expect(estimateTokens(content)).toBeLessThanOrEqual(200);
  });
});

describe("search", () => {
  const tree = {
    ".gitignore": "ignored.py\n",
    ".env": "needle=1\n",
    "ignored.py": "needle\n",
    "node_modules/x/a.js": "needle\n",
    "a.py": "x\r\n  needle(1)\r\n",
    "src/b.js": "Needle -v\nneedles\n",
  };

  test("leaves out ignored and secret files, with or without git", async () => {
    const { folder } = project(tree);
    expect(await listFiles(folder)).toEqual([".gitignore", "a.py", "src/b.js"]);
    expect(await listFiles(folder, { limit: 1, glob: "*.py" })).toEqual(["a.py"]);
    expect(await searchText(folder, { patterns: ["needle"], word: true, limit: 9 })).toEqual([
      { path: "a.py", line: 2, text: "  needle(1)" },
    ]);
  });

  test.each([
    [{ pattern: "needle" }, "a.py\n2: needle(1)\nsrc/b.js\n2: needles"],
    [{ pattern: "needle(" }, "a.py\n2: needle(1)"],
    [{ pattern: "NEEDLES" }, "src/b.js\n2: needles"],
    [{ pattern: "-v" }, "src/b.js\n1: Needle -v"],
    [{ pattern: "needle", glob: "*.py" }, "a.py\n2: needle(1)"],
    [{ pattern: "needle", path: "src/*.js" }, "src/b.js\n2: needles"],
    [{ pattern: "*.js" }, "No text matches. Files so named:\nsrc/b.js"],
    [{ pattern: "x\nnothing" }, "No matches."],
    [{ pattern: "a\0" }, "No matches."],
    [{ path: "src" }, "src/b.js"],
    [{ glob: "**/*.{py,js}" }, "a.py\nsrc/b.js"],
  ])("%j", async (args, content) => {
    expect(await project(tree).call("search", args)).toEqual({ content });
  });

  test("quotes no file that a rule forbids reading, nor satyrn's own", async () => {
    const settings = { permissions: { deny: ["read(src/**)"], ask: [], allow: [] }, sandbox: {} };
    const { call, folder } = project({ ...tree, "home/checkpoints/copy": "needle\n" }, (folder) => {
      vi.stubEnv("SATYRN_HOME", join(folder, "home"));
      return createGuard({ folder, mode: "auto", settings });
    });
    expect(await call("search", { pattern: "needle" })).toEqual({ content: "a.py\n2: needle(1)" });
    expect(await listFiles(folder)).not.toContain("home/checkpoints/copy");
    expect(await call("search", { pattern: "needle", path: ".env" })).toMatchObject({ failed: true });
    vi.unstubAllEnvs();
  });

  test("fits the budget and says that there is more", async () => {
    const { call } = project(Object.fromEntries(Array.from({ length: 300 }, (_, n) => [`d/f${n}`, numbered(3)])));
    for (const args of [{ pattern: "line" }, {}]) {
      const { content } = await call("search", args, 200);
      expect(estimateTokens(content)).toBeLessThanOrEqual(200);
      expect(content).toContain("Narrow with path or glob");
    }
  });
});
