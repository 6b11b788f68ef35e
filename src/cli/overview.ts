import { isOwnServer } from "../config/own-server.ts";
import { loadSettings } from "../config/settings.ts";
import { confirm } from "./ask.ts";
import { type Check, checkText, ok } from "./health/check.ts";
import { ownServerChecks } from "./health/install.ts";
import { print } from "./output.ts";

/** The three things that a request needs, or the server elsewhere that stands in for them. */
async function readiness(folder: string): Promise<Check[]> {
  const settings = loadSettings({ folder });
  const { provider, base_url, model } = settings;
  if (!isOwnServer(settings)) {
    return [{ name: "model", ...ok(`${model ?? "the server's own"}, at ${base_url ?? provider}`) }];
  }
  return Promise.all(ownServerChecks(settings));
}

/** The command that a failing check names as its fix, when satyrn can run it for the person. */
function remedy(checks: readonly Check[]): string | undefined {
  const fix = checks.find((item) => item.state === "fail")?.fix ?? "";
  return /^Run: satyrn (.+)$/.exec(fix)?.[1];
}

/** Bare `satyrn`: shows what is ready, and offers each missing step until none is left or one is declined. */
export async function overview(run: (args: string[]) => Promise<unknown>): Promise<void> {
  const tried = new Set<string>();
  for (;;) {
    const checks = await readiness(process.cwd());
    print(`${checks.map(checkText).join("\n")}\n`);
    const step = remedy(checks);
    if (checks.every((item) => item.state !== "fail"))
      return print("Ready. Next: satyrn code\nAll commands: satyrn --help");
    if (!step || tried.has(step) || !(await confirm(`Run satyrn ${step} now?`))) {
      return print(`${step ? `Next: satyrn ${step}\n` : ""}All commands: satyrn --help`);
    }
    tried.add(step);
    await run(step.split(" "));
  }
}
