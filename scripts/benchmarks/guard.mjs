// Times the guard, the sandbox and large output, each beside a bare shell that does the same.
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { build } from "esbuild";

const scratch = realpathSync(mkdtempSync(join(tmpdir(), "satyrn-benchmark-")));
process.env.SATYRN_HOME = join(scratch, "home");
const outfile = join(scratch, "parts.mjs");
const parts = ["config/settings", "guard/guard", "guard/sandbox", "workspace/commands"];
await build({
  stdin: {
    contents: parts.map((part) => `export * from "./${part}.ts";`).join("\n"),
    resolveDir: fileURLToPath(new URL("../../src", import.meta.url)),
  },
  outfile,
  bundle: true,
  format: "esm",
  platform: "node",
  banner: { js: 'import{createRequire as __make}from"node:module";const require=__make(import.meta.url);' },
});
const { createGuard, loadSettings, openCommands, openSandbox } = await import(pathToFileURL(outfile));

async function median(runs, work) {
  const times = [];
  for (let run = 0; run < runs; run++) {
    const start = performance.now();
    await work();
    times.push(performance.now() - start);
  }
  return times.sort((a, b) => a - b)[runs >> 1].toFixed(1);
}

function project(folders) {
  const folder = join(scratch, String(folders));
  for (let at = 0; at < folders; at++) mkdirSync(join(folder, `${at % 100}/${at}`), { recursive: true });
  const sandbox = openSandbox({ folder });
  const commands = openCommands({ folder, sandbox, outputFolder: join(scratch, "output") });
  const signal = new AbortController().signal;
  return {
    guard: createGuard({ folder, mode: "auto", settings: loadSettings(), sandbox }),
    run: (command, sandboxed = true) => commands.run(command, { sandboxed, signal, budget: 1000 }),
    close: () => commands.close().then(() => sandbox.close()),
    sandbox,
  };
}

const bare = (runs, command) => median(runs, () => spawnSync("bash", ["-c", command], { cwd: scratch }));
const row = (...cells) => console.log(`| ${cells.join(" | ")} |`);
row("work", "satyrn, ms", "bare bash, ms");
row("---", "--:", "--:");

const small = project(20);
const shell = await bare(21, "true");
row("the first sandboxed command", await median(1, () => small.run("true")), shell);
row("each later one", await median(21, () => small.run("true")), shell);
row("a command with no sandbox", await median(21, () => small.run("true", false)), shell);
const effect = { kind: "command", command: "cd 1 && grep -rn x . | head -5; npm test > out.txt 2>&1" };
row("a ruling on four programs", await median(101, () => small.guard.judge("bash", [effect])), "");

const large = project(10_000);
row("the first command among 10,000 folders", await median(1, () => large.run("true")), shell);
row("each later one", await median(9, () => large.run("true")), shell);
await large.close();

const before = process.resourceUsage().maxRSS;
for (const megabytes of [10, 100]) {
  const flood = `yes 'one line of a long and uneventful build log' | head -c ${megabytes}000000`;
  row(`${megabytes} MB of output, saved`, await median(1, () => small.run(flood)), await bare(1, `${flood} > log`));
}
console.log(`\nThe output raised peak memory by ${Math.round((process.resourceUsage().maxRSS - before) / 1024)} MB.`);
if (small.sandbox.whyNot) console.log(`There is no sandbox here: ${small.sandbox.whyNot}.`);
await small.close();
rmSync(scratch, { recursive: true });
