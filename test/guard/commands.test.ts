import { spawn } from "node:child_process";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { findProgram } from "../../src/base/process.ts";
import { estimateTokens } from "../../src/base/text.ts";
import { capText } from "../../src/workspace/output.ts";
import { scratch } from "../support/cli.ts";
import { hasSandbox, shellIn, sleeper } from "./support.ts";

const hasPs = Boolean(findProgram("ps"));
/** Starts a program in a session of its own, and leaves it an orphan. */
const daemon = (command) =>
  `node -e 'const [p, ...a] = "${command}".split(" "); require("child_process").spawn(p, a, { detached: true, stdio: "ignore" }).unref()'`;

describe.each(hasSandbox ? [true, false] : [false])("commands, sandboxed: %s", (sandboxed) => {
  const open = (files = {}) => shellIn(scratch(files), { sandboxed });

  test("give both streams in order, and the exit code", async () => {
    expect(await open()("echo one; echo two >&2; echo three > /dev/stderr; printf four; exit 3")).toMatchObject({
      content: "one\ntwo\nthree\nfour\n[Exit code 3]",
      exitCode: 3,
      failed: true,
    });
  });

  test("have no input, terminal, pager or API key", async () => {
    vi.stubEnv("OPENAI_API_KEY", "sk-for-this-test");
    const { content } = await open()('cat; test -t 0 || echo "$GIT_PAGER [$OPENAI_API_KEY]"');
    expect(content).toBe("cat []");
  });

  test("may be longer than an argument can be", async () => {
    const { content } = await open()(`wc -l <<'END'\n${"é line\n".repeat(50_000)}END`);
    expect(content.trim()).toBe("50000");
  });

  test("show what a terminal would end up showing", async () => {
    const { content } = await open()(
      String.raw`printf '\033[31mred\033[0m\r\n10%%\r50%%\r100%%\n\033]0;title\007a\bb\n'`,
    );
    expect(content).toBe("red\n100%\na\ufffdb");
  });

  test("keep the head, the tail and the errors of long output, and save the whole", async () => {
    const { content } = await open()("seq 200000; echo 'ValueError: the cause'; seq 200000", { budget: 400 });
    expect(estimateTokens(content)).toBeLessThanOrEqual(400);
    expect(content).toMatch(/^1\n2\n.*-200000 cut\]\nValueError: the cause\n\[lines 200002-.*\n200000\n/s);
    expect(statSync(/All output: (.*)\]/.exec(content)[1]).size).toBe(2 * 1_288_895 + 22);
  });

  test.skipIf(!hasPs)("end all that they started at the time limit, and keep what was printed", async () => {
    const { command, count } = sleeper();
    const controller = new AbortController();
    const bash = open();
    const running = bash(`trap '' TERM; echo begun; ${daemon(command)}; ${command}`, { signal: controller.signal });
    await expect.poll(count).toBe(2);
    controller.abort();
    expect((await running).content).toBe("begun\n[Interrupted.]");
    expect(count()).toBe(0);
    expect(await bash(command, { timeout: 0.2 })).toMatchObject({
      failed: true,
      content: expect.stringContaining("after 0.2 s"),
    });
    expect(count()).toBe(0);
  });

  test.each([
    ["node server.js &", {}],
    ["node server.js", { background: true }],
  ])("can serve the next command, be read and be stopped: %s", async (command, options) => {
    const bash = open({
      "server.js": `const server = require("http").createServer((_, reply) => { console.log("served"); reply.end("hello"); })
        .listen(0, "127.0.0.1", () => require("fs").writeFileSync("port", String(server.address().port)));`,
      "get.js": `require("http").get("http://127.0.0.1:" + require("fs").readFileSync("port"), (reply) => reply.pipe(process.stdout));`,
    });
    const [, log, stop] = /Output: (\S+) Stop it with: (.*)\]/.exec((await bash(command, options)).content);
    await expect.poll(async () => (await bash("node get.js")).content).toBe("hello");
    await expect.poll(async () => (await bash(`cat ${log}`)).content).toBe("served");
    expect(readFileSync(log, "utf8")).toBe("served\n");
    await bash(options.background ? `${stop} && echo stopped` : stop);
    await expect.poll(async () => (await bash("node get.js")).content).toContain("ECONNREFUSED");
  });

  test.skipIf(!hasPs)("leave nothing running once closed", async () => {
    const { command, count } = sleeper();
    const bash = open();
    await bash(`${command} & ${daemon(command)}`);
    await expect.poll(count).toBe(2);
    await bash.close();
    await expect.poll(count).toBe(0);
  });

  test.skipIf(!hasPs)("leave nothing behind when satyrn is killed", async () => {
    const { command, count } = sleeper();
    const [folder, temp, outfile] = [scratch(), scratch(), join(scratch(), "host.mjs")];
    const contents = `import { openSandbox } from "./src/guard/sandbox.ts"; import { openCommands } from "./src/workspace/commands.ts";
      const folder = process.cwd();
      await openCommands({ folder, sandbox: openSandbox({ folder }), outputFolder: process.env.SATYRN_HOME + "/output" })
        .run(process.argv[2], { sandboxed: ${sandboxed}, signal: new AbortController().signal, budget: 100 });`;
    const banner = { js: 'import{createRequire as make}from"node:module";const require=make(import.meta.url);' };
    await build({
      stdin: { contents, resolveDir: "." },
      outfile,
      banner,
      bundle: true,
      platform: "node",
      format: "esm",
      external: ["execa"],
    });
    const host = spawn(process.execPath, [outfile, `${daemon(command)}; ${command}`], {
      cwd: folder,
      env: { ...process.env, TMPDIR: temp },
    });
    await expect.poll(count).toBe(2);
    host.kill("SIGKILL");
    await expect.poll(count).toBe(0);
    await expect.poll(() => [...readdirSync(folder), ...readdirSync(temp)]).toEqual([]);
  });
});

describe("capText", () => {
  test("keeps both ends of one long line", () => {
    expect(capText(`start ${"word ".repeat(100_000)}end`, 200)).toMatch(/^start word.* \[\.\.\.\] .*word end$/);
  });

  test("stays within the budget, and changes nothing that fits", () => {
    const line = fc.oneof(fc.string({ unit: "grapheme", maxLength: 300, size: "max" }), fc.constant("error: no"));
    const property = fc.property(
      fc.array(line, { maxLength: 60, size: "max" }),
      fc.integer({ min: 40, max: 2000 }),
      (lines, tokens) => {
        const text = lines.join("\n");
        const capped = capText(text, tokens);
        expect(estimateTokens(capped)).toBeLessThanOrEqual(tokens);
        expect(capped === text).toBe(estimateTokens(text) <= tokens);
      },
    );
    fc.assert(property, { seed: 3, numRuns: 60 });
  });
});
