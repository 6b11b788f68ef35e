import kleur from "kleur";
import { SatyrnError } from "../../base/errors.ts";
import { plural, printable } from "../../base/text.ts";
import { verifyModels } from "../../runtime/models/verify.ts";
import { type Finding, verifyPrograms } from "../../runtime/verify.ts";
import { interruption } from "../interrupt.ts";
import { examples, print, printJson } from "../output.ts";
import type { Define } from "../program.ts";
import { terminalProgress } from "../progress.ts";

/** One line for a name whose files are all sound, and otherwise one for each fault. */
function report(findings: Finding[]): void {
  for (const name of new Set(findings.map((finding) => finding.name))) {
    const faults = findings.filter((finding) => finding.name === name && finding.problem);
    if (faults.length === 0) print(`${kleur.green("ok      ")} ${printable(name)}`);
    for (const { path, problem, repaired } of faults) {
      const state = repaired ? kleur.yellow("repaired") : kleur.red("damaged ");
      print(`${state} ${printable(`${name}: ${path}: ${problem}`)}`);
    }
  }
}

async function verify({ repair, json }: { repair?: boolean; json?: boolean }): Promise<void> {
  const options = { repair, progress: terminalProgress(), signal: interruption() };
  const findings = [...(await verifyPrograms(options)), ...(await verifyModels(options))];
  const faults = findings.filter((finding) => finding.problem && !finding.repaired).length;
  if (json) printJson({ ok: faults === 0, findings });
  else if (findings.length === 0) print("Nothing is installed. Run: satyrn setup");
  else report(findings);
  if (faults === 0) return;
  const hint = repair ? "Remove the cause that the report names, and run this again." : "Run: satyrn verify --repair";
  throw new SatyrnError(`Found ${plural(faults, "fault")}.`, hint);
}

export const define: Define = (command) =>
  command
    .option("--repair", "fetch or unpack again what is damaged")
    .option("--json", "print JSON")
    .addHelpText("after", examples("satyrn verify", "satyrn verify --repair"))
    .action(verify);
