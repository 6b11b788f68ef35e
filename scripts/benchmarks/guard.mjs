// Times the guard, the sandbox and large output, each beside a bare shell that does the same.
import { spawnSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { importSource, medianMs, scratch } from "./support/harness.mjs";

const work = scratch();
process.env.SATYRN_HOME = join(work, "home");
const parts = ["config/settings", "guard/guard", "guard/sandbox", "workspace/commands"];
const { createGuard, loadSettings, openCommands, openSandbox } = await importSource(
  ...parts.map((part) => `src/${part}.ts`),
);

const median = async (runs, job) => (await medianMs(runs, job)).toFixed(1);

function project(folders) {
  const folder = join(work, String(folders));
  for (let at = 0; at < folders; at++) mkdirSync(join(folder, `${at % 100}/${at}`), { recursive: true });
  const sandbox = openSandbox({ folder });
  const commands = openCommands({ folder, sandbox, outputFolder: join(work, "output") });
  const signal = new AbortController().signal;
  return {
    guard: createGuard({ folder, mode: "auto", settings: loadSettings(), sandbox }),
    run: (command, sandboxed = true) => commands.run(command, { sandboxed, signal, budget: 1000 }),
    close: () => commands.close().then(() => sandbox.close()),
    sandbox,
  };
}

const bare = (runs, command) => median(runs, () => spawnSync("bash", ["-c", command], { cwd: work }));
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
