import { expect, test } from "vitest";
import { project } from "../support/file-tools.ts";

const cells = [
  { cell_type: "markdown", id: "a", metadata: {}, source: ["# Title"] },
  {
    cell_type: "code",
    execution_count: 7,
    id: "b",
    metadata: { tags: ['"],{'] },
    outputs: [
      { name: "stdout", output_type: "stream", text: ["3\n"] },
      { data: { "image/png": "A".repeat(9000) }, metadata: { scale: "ONE" }, output_type: "display_data" },
    ],
    source: ["x = 1\n", "print(x + 2)"],
  },
  { cell_type: "code", execution_count: null, id: "c", metadata: {}, outputs: [], source: "y = 2\n" },
];
// Python writes 1.0 and big integers, which a JSON round trip in JavaScript would not keep.
const json = `${JSON.stringify({ cells, metadata: { seed: "BIG" }, nbformat: 4, nbformat_minor: 5 }, null, 1)}\n`
  .replace('"ONE"', "1.0")
  .replace('"BIG"', "12345678901234567890");
const path = "n.ipynb";

test("reads cells with short outputs", async () => {
  expect((await project({ [path]: json }).call("read", { path })).content).toBe(
    "# %% [markdown 1]\n# Title\n# %% [code 2]\nx = 1\nprint(x + 2)\n# [output] 3\n# [output] image/png\n# %% [code 3]\ny = 2\n",
  );
});

test.each([json, `\ufeff${json.replaceAll("\n", "\r\n")}`])("an edit changes only the source (%#)", async (stored) => {
  const { call, read } = project({ [path]: stored });
  const { change } = await call("edit", { path, old: "x = 1", new: 'x = "é"' });
  await call("edit", { path, old: "y = 2", new: "y = 3" });
  expect(read(path)).toBe(stored.replace("x = 1", 'x = \\"é\\"').replace("y = 2", "y = 3"));
  expect(change.diff).toContain('-x = 1\n+x = "é"\n');
});

test("markers add and remove cells, and the others keep what they had", async () => {
  const { call, read } = project({ [path]: json });
  await call("edit", { path, old: "x = 1", new: "x = 5" });
  await call("edit", { path, old: "print(x + 2)", new: "print(x)\n# %% [code]\nz = 0" });
  await call("edit", { path, old: "# %% [markdown 1]\n# Title\n", new: "" });
  const after = JSON.parse(read(path)).cells;
  expect(after).toMatchObject([
    { id: "b", execution_count: 7, source: ["x = 5\n", "print(x)"] },
    { cell_type: "code", outputs: [], source: ["z = 0"], id: expect.any(String) },
    cells[2],
  ]);
  expect(read(path)).toContain('"scale": 1.0');
});

test("write takes cells or JSON, and refuses to leave a notebook broken", async () => {
  const { call, read } = project();
  await call("write", { path, content: "# %% [code]\nprint(1)\n" });
  expect(JSON.parse(read(path))).toMatchObject({ nbformat: 4, cells: [{ source: ["print(1)"] }] });
  expect(await call("write", { path, content: "print(2)\n" })).toMatchObject({ failed: true });
  expect(await call("write", { path, content: '{"cells": [' })).toMatchObject({ failed: true });
  await call("write", { path, content: json });
  expect(read(path)).toBe(json);
});

test("a damaged notebook is read and edited as text", async () => {
  const { call, read } = project({ [path]: '{"cells": [,]}' });
  await call("edit", { path, old: "[,]", new: "[]" });
  expect(read(path)).toBe('{"cells": []}');
});
