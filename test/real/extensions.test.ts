import { once } from "node:events";
import { cpSync } from "node:fs";
import { createServer } from "node:net";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { request } from "../extensions/support.ts";
import { scratch } from "../support/cli.ts";
import { call } from "../support/terminal.ts";

const servers = scratch();
const bin = join(servers, "node_modules", ".bin");
const env = { PATH: bin + delimiter + process.env.PATH };
const reference = {
  filesystem: { command: "mcp-server-filesystem", args: ["."] },
  everything: { command: "mcp-server-everything" },
};

beforeAll(async () => {
  cpSync(fileURLToPath(new URL("extension-servers", import.meta.url)), servers, { recursive: true });
  await execa("npm", ["ci", "--ignore-scripts", "--prefer-offline", "--no-audit"], { cwd: servers });
});

test.each([
  ["native", 4096],
  ["native", 131072],
  ["text", 8192],
])("the two reference servers add at most 400 tokens in the %s dialect at a window of %i", async (dialect, window) => {
  const args = ["--dialect", dialect, "--context", `${window}`];
  const first = async (settings) => {
    const [{ messages, tools = [] }] = (await request([], { settings, args, env })).asked;
    return [...messages.map(({ content }) => content), ...tools.map((tool) => JSON.stringify(tool))].join("\n");
  };
  const [bare, extended] = [await first({}), await first({ mcp: reference })];
  console.log(`${dialect}, ${window}: ${countTokens(bare)} tokens, and ${countTokens(extended)} with the servers`);
  expect(extended).toMatch(/read_text_file.*get-sum/s);
  expect(countTokens(extended) - countTokens(bare)).toBeLessThanOrEqual(400);
});

test("the reference servers work directly and through the gateway", async () => {
  const { results, read } = await request(
    [
      call("mcp", { tool: "edit_file" }),
      call("mcp", { tool: "edit_file", arguments: { path: "a.txt", edits: [{ oldText: "thé", newText: "café" }] } }),
      call("mcp__filesystem__read_text_file", { path: "../elsewhere.txt" }),
      call("get-sum", { a: 20, b: "22" }),
      call("mcp__everything__get-tiny-image", {}),
      call("mcp__everything__get-structured-content", { location: "Chicago" }),
      call("mcp__everything__get-env", {}),
    ],
    {
      settings: { mcp: reference, permissions: { allow: ["mcp__filesystem", "mcp__everything"] } },
      files: { "a.txt": "thé\n" },
      env: { ...env, AAA_API_KEY: "Abcdefgh1234", AAA_PLAIN: "plain" },
    },
  );
  expect([results[0].includes("oldText"), read("a.txt")]).toEqual([true, "café\n"]);
  expect(results.slice(2, 6).join("\n")).toMatch(
    /Access denied.*42.*\[image, image\/png, \d+ kB: not shown\].*temperature/s,
  );
  expect([results[6].includes("AAA_PLAIN"), results[6].includes("AAA_API_KEY")]).toEqual([true, false]);
});

test("the everything server works over streamable HTTP", async () => {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  const server = execa(join(bin, "mcp-server-everything"), ["streamableHttp"], {
    env: { ...env, PORT: `${port}` },
    extendEnv: false,
    reject: false,
  });
  onTestFinished(() => void server.kill());
  await new Promise((ready) => server.stderr.on("data", (text) => text.includes(`${port}`) && ready()));
  const settings = { mcp: { web: { url: `http://127.0.0.1:${port}/mcp` } }, permissions: { allow: ["mcp__web"] } };
  const { results } = await request([call("mcp__web__echo", { message: "héllo" })], { settings });
  expect(results).toEqual(["Echo: héllo"]);
});

const PROJECTS = {
  typescript: {
    ending: "ts",
    files: {
      "tsconfig.json": '{"compilerOptions": {"strict": true}}',
      "lib.ts": "export function price(count: number): number {\n  return count * 2;\n}\n",
      "main é.ts":
        '\ufeff// The price.\r\nimport { price } from "./lib";\r\nconst old: string = 1;\r\nconsole.log(price(3), old);\r\n',
    },
    grow: "echo 'export const tax = 1;' >> lib.ts; echo 'export const fee = 1;' > extra.ts",
    use: ['import { price } from "./lib";', 'import { price, tax } from "./lib";\nimport { fee } from "./extra";'],
    hover: /price\(count: number\): number/,
  },
  python: {
    ending: "py",
    files: {
      "lib.py": "def price(count: int) -> int:\n    return count * 2\n",
      "main é.py": "\ufeff# The price.\r\nfrom lib import price\r\nold: str = 1\r\nprint(price(3), old)\r\n",
    },
    grow: "echo 'tax = 1' >> lib.py; echo 'fee = 1' > extra.py",
    use: ["from lib import price", "from lib import price, tax\nfrom extra import fee"],
    hover: /price\(count: int\) -> int/,
  },
};

test.each(Object.entries(PROJECTS))("the %s language server finds new errors, and answers", async (name, project) => {
  const { ending, files, grow, use, hover } = project;
  const path = `main é.${ending}`;
  const ask = (action) => call("lsp", { action, path, symbol: "price" });
  const edit = (old, text) => call("edit", { path, old, new: text });
  const { results } = await request(
    [
      edit("price(3)", 'price("3")'),
      edit('price("3")', "price(4)"),
      ...["definition", "references", "hover"].map(ask),
      call("bash", { command: grow }),
      edit(...use),
    ],
    { settings: { permissions: { allow: [`lsp(${name})`, "bash"] } }, files, env },
  );
  expect(results[0]).toMatch(/^Changed .*\nNew errors in .*\nline 4: Argument of type[^\n]*$/);
  expect([results[1], results[6]]).toEqual([`Changed ${path}.`, `Changed ${path}.`]);
  expect(results[2]).toMatch(new RegExp(`^lib.${ending}:1: .*price`));
  expect(results[3]).toContain(`${path}:4: `);
  expect(results[4]).toMatch(hover);
});
