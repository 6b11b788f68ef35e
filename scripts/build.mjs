// Bundles satyrn into dist/: a small entry, and chunks that load only when a command needs them.
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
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

/** Other libraries import zod whole, and every command would then load its messages in every language. */
const englishZod = {
  name: "english-zod",
  setup: ({ onLoad }) =>
    onLoad({ filter: /zod[\\/]v4[\\/]locales[\\/]index\.js$/ }, () => ({
      contents: 'export { default as en } from "./en.js";',
    })),
};

rmSync(dist, { recursive: true, force: true });
mkdirSync(dist);
const { metafile } = await build({
  absWorkingDir: root,
  entryPoints: ["satyrn.ts"],
  outdir: dist,
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20.19",
  mainFields: ["module", "main"],
  minifyWhitespace: true,
  minifySyntax: true,
  metafile: true,
  plugins: [englishZod],
  logLevel: "warning",
  // These hold native code or WebAssembly files, and are installed beside the bundle.
  external: [...Object.keys({ ...manifest.dependencies, ...manifest.optionalDependencies }), "koffi"],
  banner: {
    js: 'import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);const __filename=import.meta.url;',
  },
});
writeFileSync(join(dist, "THIRD-PARTY-NOTICES.txt"), notices(metafile.inputs));
