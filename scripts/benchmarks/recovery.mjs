// Times call recovery on replies of 0.5 MB and 5 MB, ordinary and hostile. Linear growth shows as a ratio near 10.
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const { outputFiles } = await build({
  entryPoints: [fileURLToPath(new URL("../../test/model/support.ts", import.meta.url))],
  bundle: true,
  format: "esm",
  platform: "node",
  write: false,
});
const { recovered, LARGE_REPLIES } = await import(
  `data:text/javascript;base64,${Buffer.from(outputFiles[0].contents).toString("base64")}`
);

function cpuMs(work) {
  const before = process.cpuUsage();
  work();
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}

console.log("| reply | 0.5 MB, ms | 5 MB, ms | ratio |\n| --- | --: | --: | --: |");
for (const [name, make] of Object.entries(LARGE_REPLIES)) {
  const [small, large] = [5e5, 5e6].map(make).map((text) => cpuMs(() => recovered({ text })));
  console.log(`| ${name} | ${small.toFixed(0)} | ${large.toFixed(0)} | ${(large / small).toFixed(1)} |`);
}
