// Times call recovery on replies of 0.5 MB and 5 MB, ordinary and hostile. Linear growth shows as a ratio near 10.
import { importSource } from "./support/harness.mjs";

const { recovered, LARGE_REPLIES } = await importSource("test/model/support.ts");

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
