import { cpSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { afterEach, describe, expect, test, vi } from "vitest";
import * as z from "zod";
import { loadSettings, saveSettings, untrustedFiles } from "../../src/config/settings.ts";
import { parseToml, readToml, withKey } from "../../src/config/toml.ts";
import { decline, distrust, isDecided, isTrusted, rememberedRules, trust } from "../../src/config/trust.ts";
import { scratch } from "../support/cli.ts";
import { guardFor, repository } from "./support.ts";

afterEach(() => vi.unstubAllEnvs());

const userFile = () => join(process.env.SATYRN_HOME, "settings.toml");

function failure(work) {
  try {
    work();
  } catch (error) {
    return `${error.message.replace(/^\S*\//, "")} ${error.hint}`;
  }
}

describe("layers", () => {
  const project = () =>
    repository({
      ".satyrn/settings.toml": 'model = "root"\nmode = "full"\n[permissions]\ndeny = ["bash(b)"]\nallow = ["bash"]',
      ".satyrn/settings.local.toml": 'model = "local"\ncontext = "32k"',
      "app/.satyrn/settings.toml": '[permissions]\nask = ["write"]',
    });

  test("later wins, and rules add up", () => {
    writeFileSync(userFile(), 'model = "user"\neffort = "low"\n[permissions]\ndeny = ["bash(a)"]');
    const folder = join(project(), "app");
    expect(loadSettings({ folder, trust: true })).toMatchObject({
      model: "local",
      effort: "low",
      context: 32768,
      permissions: { deny: ["bash(a)", "bash(b)"], ask: ["write"], allow: ["bash"] },
    });
    vi.stubEnv("SATYRN_MODEL", "environment");
    expect(loadSettings({ folder, trust: true, flags: { model: undefined } }).model).toBe("environment");
    expect(loadSettings({ folder, trust: true, flags: { model: "flag" } }).model).toBe("flag");
  });

  test("an untrusted project can only make the rules stricter", () => {
    const root = project();
    const folder = join(root, "app");
    const settings = loadSettings({ folder });
    expect(settings).toMatchObject({ mode: "auto", permissions: { deny: ["bash(b)"], ask: ["write"], allow: [] } });
    expect(settings.model).toBeUndefined();
    expect(untrustedFiles(folder)).toEqual([
      join(root, ".satyrn/settings.toml"),
      join(root, ".satyrn/settings.local.toml"),
    ]);
    trust(root);
    expect([loadSettings({ folder }).mode, untrustedFiles(folder)]).toEqual(["full", []]);
  });

  test("trust follows links, stops at another repository, and can be declined or taken back", () => {
    const root = repository({ a: "" });
    const link = join(scratch(), "link");
    symlinkSync(root, link);
    cpSync(repository({ b: "" }), join(root, "inner"), { recursive: true });
    trust(link);
    expect([isTrusted(root), isTrusted(join(root, "inner"))]).toEqual([true, false]);
    decline(root);
    expect([isTrusted(root), isDecided(root)]).toEqual([false, true]);
    expect([distrust(root), isDecided(root), distrust(root)]).toEqual([true, false, false]);
  });
});

describe("files as people save them", () => {
  test("a BOM, CRLF, accents and blank lines change nothing", () => {
    writeFileSync(userFile(), '\ufeff\r\n# Réglages\r\n\r\nverify = "make vérifier"\r\n\r\n');
    expect(loadSettings().verify).toBe("make vérifier");
  });

  test.each([
    ['# mine\r\n\r\nmodell = "a"\r\n', 'settings.toml:3: unknown key "modell". Did you mean "model"?'],
    ['verify = """\nmode = 1\n"""\nmode = "atuo"', 'settings.toml:4: mode cannot be "atuo". Did you mean "auto"?'],
    [
      '[permissions]\nask = [\n"read",\n]\nalow = []',
      'settings.toml:5: unknown key "permissions.alow". Did you mean "allow"?',
    ],
    ["\n[permisions]\nask = []", 'settings.toml:2: unknown key "permisions". Did you mean "permissions"?'],
    ['[sandbox]\nmodel = "a"', 'settings.toml:2: unknown key "sandbox.model". Move that line above the first [table].'],
    ["deny = []", 'settings.toml:1: unknown key "deny". Put it under [permissions].'],
    ['[sandbox]\nnetwork = "yes"', 'settings.toml:2: sandbox.network cannot be "yes". Give true or false.'],
    [
      '[permissions]\ndeny = ["bsh(rm *)"]',
      'settings.toml:2: permissions.deny cannot be "bsh(rm *)". Did you mean "bash(rm *)"?',
    ],
    ['[permissions]\ndeny = ["rm -rf"]', "Write a rule as tool or tool(pattern)"],
    ["\nmodel = qwen", /^settings.toml:2: .* Put text in double quotes.$/],
    ['model\u00a0= "a"', "no-break space"],
    ['model = "a"\rmode = "aks"', "settings.toml:2: mode cannot"],
    [Buffer.from('\nverify = "make vérifier"', "latin1"), "settings.toml:2: this is not UTF-8."],
    ['[permissions]\ndeny = ["sudo"]', 'looks like "bash(git push *)"'],
    ['[permissions]\ndeny = ["Shell(rm *)"]', "Name one of bash, outside"],
    ['[permissions]\ndeny = ["wirte"]', 'Did you mean "write"?'],
    ['[permissions]\ndeny = ["skill(deploy)"]', "takes no pattern"],
    ['[[hooks.before_tool]]\ncommand = "false"\ntools = ["bsh"]', /:3: .*"bsh". Did you mean "bash"/],
    ["port = 70000", "Give at most 65535."],
    ['[mcp.a]\ncommand = ""', "Give it a value."],
    ['context = "lots"', 'such as 8192 or "32k"'],
    ['base_url = "localhost:11434"', "starts with http://"],
    ['```toml\nmodel = "a"\n```', "Remove the lines of backticks"],
    ["model = “a”", "Use straight quotes"],
    [Buffer.from('\ufeffmodel = "a"', "utf16le"), "Save the file as UTF-8."],
    ["format = 2\nnew = 1", "Upgrade satyrn."],
  ])("%j names its mistake", (text, message) => {
    writeFileSync(userFile(), text);
    expect(failure(loadSettings)).toMatch(message);
  });

  test("a command of several lines has no CR in it", () => {
    writeFileSync(userFile(), 'verify = """\r\nmake\r\nmake check"""\r\n');
    expect(loadSettings().verify).toBe("make\nmake check");
  });

  test("a deny rule holds however its accents and spaces are stored", async () => {
    for (const [rule, disk] of [
      ["NFC", "NFD"],
      ["NFD", "NFC"],
    ]) {
      const [file, other] = ["privés/a.txt", "docs/résumé.txt"].map((path) => path.normalize(disk));
      const deny = ["read(./privés)", "read(résumé.*)", "bash(make\u00a0déployer\u00a0*)"];
      const guard = guardFor(repository({ [file]: "", [other]: "" }), {
        deny: deny.map((text) => text.normalize(rule)),
      });
      const rulings = [
        guard.file("read", file),
        guard.file("read", other),
        guard.command("make déployer".normalize(disk)),
      ];
      expect((await Promise.all(rulings)).map(({ verdict }) => verdict)).toEqual(["deny", "deny", "deny"]);
    }
  });

  test("a choice counts in any case", () => {
    writeFileSync(userFile(), 'mode = "Ask"\nkv_cache = "Q8_0"');
    expect(loadSettings()).toMatchObject({ mode: "ask", kv_cache: "q8_0" });
  });

  test("a mistake in the environment names the variable", () => {
    vi.stubEnv("SATYRN_MODE", "ful");
    expect(failure(loadSettings)).toBe('SATYRN_MODE: mode cannot be "ful". Did you mean "full"?');
  });

  test("a mistake in a list of tables gives that table's line", () => {
    const path = join(scratch({ "a.toml": '[[step]]\nname = "a"\n[[step]]\nnmae = "b"\n' }), "a.toml");
    const schema = z.strictObject({ step: z.array(z.strictObject({ name: z.string() })) });
    expect(failure(() => readToml(path, schema))).toBe('a.toml:4: unknown key "step.1.nmae". Did you mean "name"?');
  });
});

describe("saving", () => {
  test("keeps comments, order and line ends", () => {
    const table = "\r\n# Rules\r\n[permissions]\r\ndeny = [] # none\r\n";
    writeFileSync(userFile(), `# Mine\r\nmodel = "a#1"  # fast\r\ncontext = 4096\r\n${table}`);
    saveSettings({ model: "b", context: undefined, effort: "low" });
    expect(readFileSync(userFile(), "utf8")).toBe(
      `# Mine\r\nmodel = "b"  # fast\r\nformat = 1\r\neffort = "low"\r\n${table}`,
    );
  });

  test("changes that one key, whatever the file holds", () => {
    const pieces = [
      "# model = 1",
      "",
      'model = "old" # note',
      "b = '''\nmodel = 2\n[x]\n'''",
      "c = [\n[1],\n]",
      "[t]\nmodel = 3",
      "[[u]]",
    ];
    const property = fc.property(
      fc.subarray(pieces),
      fc.option(fc.string({ unit: "grapheme" }), { nil: undefined }),
      (chosen, model) => {
        const text = chosen.join("\n");
        const saved = withKey(text, "model", model);
        expect({ ...parseToml(saved) }).toEqual({ ...parseToml(text), model });
        for (const comment of text.match(/#.*/g) ?? []) expect(saved).toContain(comment);
      },
    );
    fc.assert(property, { seed: 5 });
  });
});

test("the stored samples of settings and trust still open", () => {
  for (const name of ["settings.toml", "trust.json"])
    cpSync(`test/fixtures/formats/${name}`, join(process.env.SATYRN_HOME, name));
  expect(loadSettings()).toMatchObject({ context: 16384, permissions: { deny: ["bash(git push *)"] } });
  expect([isTrusted("/projects/app"), rememberedRules("/projects/app")]).toEqual([true, ["bash(npm test *)"]]);
});
