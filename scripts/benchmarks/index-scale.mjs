// Times the index on 1,000 and 10,000 generated source files. The embedder is a mock with 768 dimensions that answers at
// once, so these are satyrn's own costs, without a model's.
// Usage: node scripts/benchmarks/index-scale.mjs [FILES...]
import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { importSource, printTable, satyrn, scratch } from "./support/harness.mjs";

const { mockServer, embeddingRoutes, vectorOf } = await importSource(
  "test/support/mock-server.ts",
  "test/support/embedder.ts",
);
const server = await mockServer("", { routes: embeddingRoutes((text) => vectorOf(text, 768)) });

let seed = 8;
const random = () => {
  seed = (seed * 48271) % 2147483647;
  return seed / 2147483647;
};
const letters = (length) => String.fromCharCode(...Array.from({ length }, () => 97 + random() * 26));
const WORDS = Array.from({ length: 20_000 }, () => letters(4 + Math.floor(random() * 5)));
/** A few words are everywhere and most are rare, as in real code. */
const word = () => WORDS[Math.floor(WORDS.length ** random()) - 1];
const times = (count, make) => Array.from({ length: count }, make).join("\n");
const statements = () => times(10, () => `    ${word()} = ${word()}_${word()}(${word()}, ${word()})`);
const LANGUAGES = [
  ["py", () => `def ${word()}_${word()}(${word()}):\n${statements()}\n`],
  ["js", () => `export function ${word()}_${word()}(${word()}) {\n${statements()}\n}\n`],
];

const peakFile = join(scratch(), "peak");
const probe = `${peakFile}.mjs`;
writeFileSync(
  probe,
  `import { writeFileSync } from "node:fs";
  process.on("exit", () => writeFileSync(${JSON.stringify(peakFile)}, String(process.resourceUsage().maxRSS)));`,
);

async function measure(count) {
  const cwd = scratch();
  const env = { ...process.env, SATYRN_HOME: scratch(), NODE_OPTIONS: `--import=${pathToFileURL(probe)}` };
  for (let at = 0; at < count; at++) {
    const [extension, definition] = LANGUAGES[at % 2];
    mkdirSync(join(cwd, `part${at % 100}`), { recursive: true });
    writeFileSync(join(cwd, `part${at % 100}`, `file${at}.${extension}`), times(6, definition));
  }
  const column = {};
  async function step(name, ...args) {
    const began = performance.now();
    const result = JSON.parse(await satyrn(["index", ...args, "--json"], { cwd, env }));
    if (result.warning) throw new Error(result.warning);
    const megabytes = Math.round((Number(readFileSync(peakFile, "utf8")) * 1024) / 1e6);
    column[name] = `${((performance.now() - began) / 1000).toFixed(2)} s, ${megabytes} MB`;
    server.log.length = 0;
    return result;
  }
  const question = [0, 30, 900, 5000].map((at) => WORDS[at]).join(" ");
  await step("first build, words", "build", ".", "--words-only");
  await step("first build, vectors", "build", "--base-url", server.url, "-m", "mock");
  await step("build with nothing changed", "build");
  await step("search", "search", question);
  appendFileSync(join(cwd, "part0", "file0.py"), LANGUAGES[0][1]());
  await step("search after an edit", "search", question);
  const { passages, bytes } = await step("stats", "stats");
  return { ...column, "passages, and size on disk": `${passages}, ${Math.round(bytes / 1e6)} MB` };
}

const sizes = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [1000, 10_000];
const columns = [];
for (const size of sizes) columns.push(await measure(size));
await server.close();
printTable(
  ["time and peak memory", ...sizes.map((size) => `${size.toLocaleString("en")} files`)],
  Object.keys(columns[0]).map((name) => [name, ...columns.map((column) => column[name])]),
);
