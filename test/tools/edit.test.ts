import { chmodSync, linkSync, lstatSync, readdirSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import cases from "../cases/edits.json";
import harder from "../cases/edits-harder.json";
import { project } from "../support/file-tools.ts";

const latin1 = (text) => Buffer.from(text, "latin1");

describe("edit", () => {
  test.each([...cases, ...harder])("$id", async (sample) => {
    const { call, read } = project({ f: sample.file });
    const result = await call("edit", { path: "f", old: sample.old, new: sample.new });
    expect(read("f")).toBe(sample.expect ?? sample.file);
    if (sample.expect === null) expect(result.failed).toBe(true);
    expect(result.change !== undefined).toBe(read("f") !== sample.file);
  });

  test("keeps bytes that are not UTF-8, on the changed line too", async () => {
    const { call, read } = project({ f: latin1("caf\xe9 = 1 # na\xefve\r\n\xff\n") });
    await call("edit", { path: "f", old: "= 1", new: "= 2" });
    await call("edit", { path: "f", old: "caf\ufffd = 2 # na\ufffdve", new: "x = 3 # tr na\ufffdve" });
    expect(read("f", "latin1")).toBe("x = 3 # tr na\xefve\r\n\xff\n");
    expect(await call("edit", { path: "f", old: "na\ufffdve", new: "na\ufffd\ufffdve" })).toMatchObject({
      failed: true,
    });
  });

  test("keeps the mode, symbolic links and hard links, and leaves no other file", async () => {
    const { call, read, folder } = project({ a: "x = 1\n", b: "y = 1\n" });
    chmodSync(join(folder, "a"), 0o751);
    symlinkSync("a", join(folder, "soft"));
    linkSync(join(folder, "b"), join(folder, "hard"));
    await call("edit", { path: "soft", old: "1", new: "2" });
    await call("edit", { path: "hard", old: "1", new: "2" });
    expect([read("a"), read("b")]).toEqual(["x = 2\n", "y = 2\n"]);
    expect(lstatSync(join(folder, "soft")).isSymbolicLink()).toBe(true);
    expect(statSync(join(folder, "a")).mode & 0o777).toBe(0o751);
    expect(readdirSync(folder)).toHaveLength(4);
  });

  test("a refusal shows the closest lines, which land when copied", async () => {
    const filler = Array.from({ length: 200 }, (_, n) => `const v${n} = ${n};\n`).join("");
    const { call, read } = project({ f: `${filler}function t() {\n  wait(300);\n}\n${filler}` });
    const { content } = await call("edit", { path: "f", old: "function t() {\n  wait(500);\n}", new: "" });
    expect(content).toContain("[lines 200-204]");
    await call("edit", { path: "f", old: content.split("\n").slice(3, -1).join("\n"), new: "gone" });
    expect(read("f")).toBe(`${filler}gone\n${filler}`);
  });

  test("an ambiguous match shows each place", async () => {
    const { call } = project({ f: "open()\nflush()\nwork()\nmore()\nflush()\n" });
    const { content } = await call("edit", { path: "f", old: "flush()", new: "sync()" });
    expect(content).toMatch(/2 places.*open\(\)\nflush.*more\(\)\nflush/s);
  });

  test("a preview changes nothing, and the run works on the file as it then is", async () => {
    const { prepare, read, folder } = project({ f: "a\nb\n" });
    const action = await prepare("edit", { path: "f", old: "a", new: "x" });
    expect((await action.preview()).diff).toBe("--- a/f\n+++ b/f\n@@ -1,2 +1,2 @@\n-a\n+x\n b\n");
    expect(read("f")).toBe("a\nb\n");
    writeFileSync(join(folder, "f"), "a\nmine\n");
    await action.run({ budget: 100 });
    expect(read("f")).toBe("x\nmine\n");
  });

  test("a missing file gets a suggestion, or is created by an empty old", async () => {
    const { call, read } = project({ "src/main.py": "x\n" });
    expect((await call("edit", { path: "main.py", old: "x", new: "y" })).content).toContain(
      "Did you mean src/main.py?",
    );
    await call("edit", { path: "new/file.py", old: "", new: "y\n" });
    expect(read("new/file.py")).toBe("y\n");
  });
});

describe("write", () => {
  test("shows an unseen file instead of replacing it, and then lands", async () => {
    const { call, read } = project({ f: "precious\n" });
    expect(await call("write", { path: "f", content: "new\n" })).toMatchObject({
      failed: true,
      content: expect.stringContaining("precious"),
    });
    expect(read("f")).toBe("precious\n");
    await call("write", { path: "f", content: "new\n" });
    expect(read("f")).toBe("new\n");
  });

  test("does not take the preview for a person as the model's sight of the file", async () => {
    const { prepare, read } = project({ f: "precious\n" });
    const action = await prepare("write", { path: "f", content: "new\n" });
    await expect(action.preview()).rejects.toThrow("have not read");
    await expect(action.run({ budget: 200 })).rejects.toThrow("have not read");
    expect(read("f")).toBe("precious\n");
  });

  test("refuses a file that changed since it was read, even after an edit of it", async () => {
    const { call, folder } = project({ f: "a\n" });
    await call("read", { path: "f" });
    writeFileSync(join(folder, "f"), "a\nmine\n");
    await call("edit", { path: "f", old: "a", new: "b" });
    expect((await call("write", { path: "f", content: "c\n" })).content).toContain("changed since");
  });

  test("counts a file as seen only once all of it was read", async () => {
    const { call, files, folder } = project({ f: "a\nb\nc\n" });
    await call("read", { path: "f", offset: 3 });
    await call("read", { path: "f", limit: 2 });
    expect(files.isCurrent(join(folder, "f"))).toBe(false);
    await call("read", { path: "f", offset: 3 });
    expect(files.isCurrent(join(folder, "f"))).toBe(true);
  });

  test("keeps the BOM, line ends and bytes of lines that stay", async () => {
    const { call, read } = project({ f: latin1("\xef\xbb\xbf# \xe9\r\nb\nc\r\n") });
    const { content } = await call("read", { path: "f" });
    await call("write", { path: "f", content: `${content.replace("c", "x\ny")}\n` });
    expect(read("f", "latin1")).toBe("\xef\xbb\xbf# \xe9\r\nb\nx\r\ny\r\n");
  });

  test("refuses a placeholder for code, and says when nothing changes", async () => {
    const { call } = project({ f: "a()\nb()\nc()\n" });
    expect(await call("write", { path: "f", content: "a()\nb()\nc()\n" })).toEqual({
      content: "No change: f already reads that way.",
    });
    await call("read", { path: "f" });
    expect(await call("write", { path: "f", content: "x()\n// ... rest unchanged\n" })).toMatchObject({ failed: true });
  });

  test.each([
    ["d", "is a folder"],
    ["e/", "names a folder"],
    ["d/f/g", "part of the path is a file"],
    ["bin", "binary"],
    ["a\0b", "not a valid path"],
    ["x".repeat(300), "too long"],
  ])("a path that cannot be written gets a reason (%#)", async (path, reason) => {
    const { call } = project({ "d/f": "", bin: "\0" });
    expect((await call("write", { path, content: "x" })).content).toContain(reason);
  });
});
