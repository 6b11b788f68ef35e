// Bundles satyrn into dist/: a small entry, and a program whose modules run only when a command needs them.
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const root = fileURLToPath(new URL("..", import.meta.url));
const dist = join(root, "dist");
const manifest = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));

/** For a package that names the MIT licence and ships no copy of it. */
function mitFor(holder) {
  return readFileSync(join(root, "LICENSE"), "utf8")
    .trim()
    .replace(/^Copyright .*/m, `Copyright (c) ${holder}`);
}

/** The licence text of every package that has code in the bundle. */
function notices(inputs) {
  const folders = new Set(Object.keys(inputs).map((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0]));
  folders.delete(undefined);
  const sections = [...folders].sort().map((folder) => {
    const { name, version, license, author } = JSON.parse(readFileSync(join(root, folder, "package.json"), "utf8"));
    const texts = readdirSync(join(root, folder))
      .filter((file) => /^(licen[cs]e|notice|copying)/i.test(file))
      .map((file) => readFileSync(join(root, folder, file), "utf8").trim());
    if (texts.length === 0 && license === "MIT") texts.push(mitFor(author?.name ?? author ?? `the authors of ${name}`));
    return [`${name} ${version} (${license})`, ...texts].join("\n\n");
  });
  return `${sections.join(`\n\n${"=".repeat(79)}\n\n`)}\n`;
}

/** Changes one file of a library on its way into the bundle. */
const patched = (filter, from, to) => ({
  name: "patched",
  setup: ({ onLoad }) =>
    onLoad({ filter }, ({ path }) => {
      const text = readFileSync(path, "utf8");
      if (!from.test(text)) throw new Error(`${path} has changed, and no longer matches ${from}.`);
      return { contents: text.replace(from, to) };
    }),
});

const PATCHES = [
  // Other libraries import zod whole, and every command would then load its messages in every language.
  patched(/zod.v4.locales.index\.js$/, /^.+$/s, 'export { default as en } from "./en.js";'),
  // ripgrep's program is looked for from its package, not from the bundle.
  patched(
    /@vscode.ripgrep.lib.index\.js$/,
    /import\.meta\.url/,
    'createRequire(__filename).resolve("@vscode/ripgrep")',
  ),
  // tree-sitter makes a `require` of its own, which would hide the bundle's.
  patched(/wasm.tree-sitter\.js$/, /const \{ createRequire \} = await import\("module"\);\s+var require = .+/, ""),
];

/** Large packages that few commands need. Each gets a file, so that no start has to read it. */
const APART = [
  ...["@agentclientprotocol/sdk", "@huggingface/gguf", "@mixmark-io/domino", "execa", "prompts", "systeminformation"],
  ...["tar", "undici", "yaml", "vscode-jsonrpc/node", "zstddec/stream"],
];
const fileOf = (name) => name.replace(/\W+/g, "-").replace(/^-/, "");
const setApart = {
  name: "set-apart",
  setup: ({ onResolve }) =>
    onResolve({ filter: new RegExp(`^(${APART.join("|")})$`) }, ({ path }) => ({
      path: `./${fileOf(path)}.js`,
      external: true,
    })),
};

/** CommonJS, since Node takes longer to start its loader of ES modules than satyrn takes to print its help. */
const bundle = (options) =>
  build({
    absWorkingDir: root,
    outdir: dist,
    bundle: true,
    format: "cjs",
    platform: "node",
    target: "node20.19",
    supported: { "dynamic-import": false },
    mainFields: ["module", "main"],
    minifyWhitespace: true,
    minifySyntax: true,
    legalComments: "none",
    metafile: true,
    logLevel: "warning",
    // These hold native code or WebAssembly, and are installed beside the bundle.
    external: [...Object.keys(manifest.optionalDependencies), "@viz-js/viz", "koffi"],
    define: { "import.meta.url": "__fileUrl" },
    banner: { js: '"use strict";const __fileUrl=require("node:url").pathToFileURL(__filename).href;' },
    ...options,
  });

/** esbuild leaves regular expressions unescaped, and one wide character would double the source's size in memory. */
const ascii = (code) => code.replace(/[^\0-~]/g, (wide) => `\\u${wide.charCodeAt(0).toString(16).padStart(4, "0")}`);

rmSync(dist, { recursive: true, force: true });
const [program, rest] = await Promise.all([
  bundle({ entryPoints: ["src/cli/main.ts"], plugins: [...PATCHES, setApart], write: false }),
  bundle({ entryPoints: { satyrn: "satyrn.ts", ...Object.fromEntries(APART.map((name) => [fileOf(name), name])) } }),
]);
// src/cli/load.ts calls this function, and tells one build from another by the first line.
const [{ text, hash }] = program.outputFiles;
writeFileSync(join(dist, "program.js"), `// ${hash}\n(function(module,require,__filename){${ascii(text)}})`);
writeFileSync(join(dist, "package.json"), '{ "type": "commonjs" }\n');
writeFileSync(join(dist, "THIRD-PARTY-NOTICES.txt"), notices({ ...program.metafile.inputs, ...rest.metafile.inputs }));
