import { execFileSync, spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { buildSync } from "esbuild";
import fc from "fast-check";
import { beforeEach, describe, expect, test } from "vitest";
import { openCheckpoints } from "../../src/workspace/checkpoints/checkpoints.ts";
import { Store } from "../../src/workspace/checkpoints/store.ts";
import { satyrn, scratch } from "../support/cli.ts";

let home;
beforeEach(() => {
  home = scratch();
  process.env.SATYRN_HOME = home;
});

/** Every path under a folder, with its mode and content. */
function tree(folder) {
  const found = {};
  for (const name of fs.readdirSync(folder)) {
    const path = join(folder, name);
    const stats = fs.lstatSync(path);
    const content = stats.isSymbolicLink()
      ? fs.readlinkSync(path)
      : stats.isFile()
        ? fs.readFileSync(path, "latin1")
        : tree(path);
    found[name] = [stats.mode, content];
  }
  return found;
}

function project(files) {
  const folder = scratch(files);
  const checkpoints = openCheckpoints(folder);
  const sh = (script) => execFileSync("sh", ["-c", script], { cwd: folder, stdio: "pipe" });
  async function turn(script, paths = []) {
    await checkpoints.begin(
      script,
      paths.map((path) => join(folder, path)),
    );
    sh(script);
    return checkpoints.end();
  }
  const read = (path) => fs.readFileSync(join(folder, path), "utf8");
  const undo = (...args) => satyrn(["undo", ...args], { home, cwd: folder });
  return { folder, checkpoints, sh, turn, read, undo, store: new Store(folder) };
}

test("undoes and redoes all that a command can do, and leaves git alone", async () => {
  const { folder, sh, turn, undo } = project({
    ".gitignore": "data\n",
    "data/x.bin": "\0\x01",
    "sub/deep/a": "a",
    "build/script.sh": "tracked",
    "é f": "1\r\n",
    kind: "file",
  });
  sh("git init -q . && git init -q sub && git add kind && ln -s kind link && mkdir empty");
  const before = tree(folder);
  const changed = await turn(
    "rm -r data empty kind build; mkdir -p kind new/er; echo > kind/f; echo b > sub/deep/a; chmod 700 'é f' sub; ln -sfn x link",
  );
  const after = tree(folder);
  expect(changed).toEqual(["build/script.sh", "data/x.bin", "kind", "kind/f", "link", "sub/deep/a", "é f"]);
  expect((await undo()).stdout).toMatch(/^Undid "rm -r.*\nRestored: .*\nRemoved: kind\/f$/);
  expect(tree(folder)).toEqual(before);
  expect(JSON.parse((await undo("--redo", "--json")).stdout)).toMatchObject({ action: "redo", left: [] });
  expect(tree(folder)).toEqual(after);
});

test("walks back and forth through any turns", async () => {
  const name = fc.constantFrom("a", "b", "a/b", "b/a");
  const verb = fc.constantFrom(
    "echo $$ >",
    "echo x >>",
    "rm -rf",
    "mkdir -p",
    "ln -s gone",
    "chmod 750",
    "mv a",
    "mv b",
  );
  const script = fc
    .array(fc.tuple(verb, name), { maxLength: 4 })
    .map((steps) => steps.map((step) => `${step.join(" ")}; `));
  const walk = fc.asyncProperty(fc.array(script, { minLength: 2, maxLength: 4 }), async (scripts) => {
    const { folder, checkpoints, turn } = project({ "a/b": "1\n", b: "2\n" });
    const states = [JSON.stringify(tree(folder))];
    for (const steps of scripts) {
      await turn(`${steps.join("")}true`);
      if (JSON.stringify(tree(folder)) !== states.at(-1)) states.push(JSON.stringify(tree(folder)));
    }
    for (const state of states.toReversed().slice(1)) {
      await checkpoints.undo();
      expect(JSON.stringify(tree(folder))).toBe(state);
    }
    await expect(checkpoints.undo()).rejects.toThrow("nothing to undo");
    for (const state of states.slice(1)) {
      await checkpoints.redo();
      expect(JSON.stringify(tree(folder))).toBe(state);
    }
  });
  await fc.assert(walk, { seed: 3, numRuns: Number(process.env.RUNS ?? 25) });
});

describe("the person's edits", () => {
  test("are merged where they do not collide, and left where they do", async () => {
    const { sh, turn, read, undo } = project({ apart: "1\n2\n3", same: "1\n", other: "o\n" });
    await turn("printf '1\\n2\\nmodel' > apart; echo model > same; mkdir d; echo model > d/new; echo > d/junk");
    sh("printf '\\nmine\\n' >> apart; echo mine > same; echo mine >> d/new; echo mine > other");
    const { stdout, exitCode } = await undo();
    expect(["apart", "same", "d/new", "other"].map(read)).toEqual([
      "1\n2\n3\nmine\n",
      "mine\n",
      "model\nmine\n",
      "mine\n",
    ]);
    expect(stdout).toContain("Left d/new as it is: you changed it since.");
    expect(fs.readFileSync(/Left same .* is in (.*)/.exec(stdout)[1], "utf8")).toBe("1\n");
    expect(exitCode).toBe(0);
    await undo("--redo");
    expect(["apart", "same", "d/junk"].map(read)).toEqual(["1\n2\nmodel\nmine\n", "mine\n", "\n"]);
  });

  test("between two actions of a turn stay too", async () => {
    const { checkpoints, sh, read } = project({ f: "1\n2\n3\n" });
    await checkpoints.begin("turn");
    sh("printf 'a\\n2\\n3\\n' > f");
    await checkpoints.pause();
    sh("printf 'a\\nmine\\n3\\n' > f; echo mine > notes");
    await checkpoints.begin("turn");
    sh("printf 'a\\nmine\\nc\\n' > f");
    expect(await checkpoints.end()).toEqual(["f"]);
    await checkpoints.undo();
    expect([read("f"), read("notes")]).toEqual(["1\nmine\n3\n", "mine\n"]);
  });

  test("that turn a folder into a link do not lead undo out of the project", async () => {
    const outside = scratch({ made: "x\n" });
    const { checkpoints, sh, turn } = project({ "d/gone": "1" });
    await turn("rm d/gone; echo x > d/made");
    sh(`rm -r d; ln -s ${outside} d`);
    expect((await checkpoints.undo()).left).toMatchObject([{ path: "d/gone" }]);
    expect(fs.readdirSync(outside)).toEqual(["made"]);
  });
});

test("a turn killed in the middle of an action is undone, without what the person did afterwards", async () => {
  const { folder, sh, read, undo } = project({ a: "1", b: "1", c: "1" });
  const contents = `import { openCheckpoints } from "./src/workspace/checkpoints/checkpoints.ts";
    import fs from "node:fs";
    openCheckpoints(".").begin("doomed").then(() => {
      fs.writeFileSync("a", "model"); fs.rmSync("b"); process.kill(process.pid, "SIGKILL");
    });`;
  const outfile = join(scratch(), "turn.cjs");
  const define = { "import.meta.url": JSON.stringify(import.meta.url) };
  const options = { bundle: true, platform: "node", mainFields: ["module", "main"], outfile, define };
  buildSync({ stdin: { contents, resolveDir: process.cwd() }, ...options });
  const killed = spawnSync(process.execPath, [outfile], { cwd: folder, encoding: "utf8" });
  expect(killed.signal, killed.stderr).toBe("SIGKILL");
  await setTimeout(1200);
  sh("printf mine > c");
  expect((await undo()).stdout).toContain("Left c as it is");
  expect(["a", "b", "c"].map(read)).toEqual(["1", "1", "mine"]);
});

test("leaves out dependency and ignored build folders, but for a file that a tool writes there", async () => {
  const { checkpoints, turn, read } = project({
    ".gitignore": "/dist/\r\n",
    "dist/a": "1",
    "node_modules/m/i.js": "1",
  });
  const script = "printf 2 > dist/a; printf 2 > node_modules/m/i.js; rm .gitignore";
  expect(await turn(script, ["node_modules/m/i.js"])).toEqual([".gitignore", "node_modules/m/i.js"]);
  await checkpoints.undo();
  expect([read("dist/a"), read("node_modules/m/i.js")]).toEqual(["2", "1"]);
});

test("says so when a file was too large to keep, or its copy is damaged", async () => {
  const { folder, checkpoints, turn, store, read } = project({ big: "", small: "1" });
  fs.truncateSync(join(folder, "big"), 30e6);
  await turn("rm big; printf 2 > small");
  fs.writeFileSync(store.path("packs", store.ids("packs")[0]), "x");
  expect((await checkpoints.undo()).left.map(({ reason }) => reason).join()).toMatch(/too large.*damaged/);
  expect(read("small")).toBe("2");
});

test("the diff spans turns, drops undone ones and hides secrets; the store is the owner's alone", async () => {
  const { checkpoints, turn, store } = project({ a: "1\n", ".env": "KEY=old\n" });
  await turn("echo 2 > a; echo KEY=new > .env");
  await turn("echo 3 > a");
  await turn("echo 4 > a");
  await checkpoints.undo();
  expect(await checkpoints.diff()).toBe(
    "--- a/.env\n+++ b/.env\n(secret file, not shown)\n--- a/a\n+++ b/a\n@@ -1,1 +1,1 @@\n-1\n+3\n",
  );
  expect(fs.statSync(store.root).mode & 0o077).toBe(0);
});

test("the command works from a subfolder, waits for a running turn, and says when there is nothing to do", async () => {
  const { folder, checkpoints, turn, undo } = project({ "sub/a": "1" });
  expect(await undo()).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("nothing to undo") });
  await turn("echo 2 > sub/a");
  await checkpoints.begin("running");
  expect((await undo()).stderr).toContain("still running");
  await checkpoints.end();
  expect((await undo(join(folder, "sub"))).stdout).toContain("Restored: sub/a");
  await turn("echo 3 > sub/a");
  expect((await undo("--redo")).stderr).toContain("nothing to redo");
});

test("old turns and their copies are pruned, and the rest still undo", async () => {
  const { folder, checkpoints, store, read } = project({ f: "0", still: "s" });
  for (let count = 1; count <= 61; count++) {
    await checkpoints.begin("turn");
    fs.writeFileSync(join(folder, "f"), String(count));
    if (count === 61) for (const pack of store.ids("packs")) fs.utimesSync(store.path("packs", pack), 1, 1);
    await checkpoints.end();
  }
  expect(store.ids("turns")).toHaveLength(50);
  expect(store.ids("packs").length).toBeLessThan(55);
  for (let count = 0; count < 50; count++) await checkpoints.undo();
  expect(read("f")).toBe("11");
});

test("a preparation that was cut short loses nothing", async () => {
  const { checkpoints, turn, read } = project({ "d/a": "1" });
  await checkpoints.prepare(AbortSignal.abort());
  await turn("rm -r d");
  await checkpoints.undo();
  expect(read("d/a")).toBe("1");
});

test("opens a store of format 1", async () => {
  const { store, read, checkpoints, folder } = project({ a: "killed turn\n" });
  fs.chmodSync(join(folder, "a"), 0o644);
  fs.cpSync(new URL("../fixtures/formats/checkpoints-1", import.meta.url), store.root, { recursive: true });
  // The sample holds a finished turn, and one whose process is long dead.
  const [id] = store.ids("running");
  store.save("running", id, { ...store.load("running", id), pid: 0 });
  await checkpoints.undo();
  expect(read("a")).toBe("first turn\n");
  await checkpoints.undo();
  expect(read("a")).toBe("original\n");
});
