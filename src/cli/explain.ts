import kleur from "kleur";
import { printable } from "../base/text.ts";
import type { Settings } from "../config/settings.ts";
import { createGuard } from "../guard/guard.ts";
import { openSandbox } from "../guard/sandbox.ts";
import { print, printJson, table } from "./output.ts";

const COLOURS = { allow: kleur.green, ask: kleur.yellow, deny: kleur.red };

/** Prints the guard's ruling on a command, which does not run. */
export async function explain(command: string, folder: string, settings: Settings, json: boolean): Promise<void> {
  const { mode } = settings;
  const sandbox = openSandbox({ folder, ...settings.sandbox });
  const guard = createGuard({ folder, mode, settings, sandbox });
  const ruling = await guard.judge("bash", [{ kind: "command", command }]).finally(() => sandbox.close());
  if (json) return printJson({ command, mode, ...ruling });

  const { verdict, reason, sandboxed, readOnly, remember, parts = [] } = ruling;
  const oneLine = (text: string) => printable(text).replaceAll("\n", "\\n");
  print(`${COLOURS[verdict](verdict)}: ${oneLine(reason)}`);
  const inside = readOnly ? "in the sandbox, with the project read-only" : "in the sandbox";
  if (verdict !== "deny") print(`In ${mode} mode it would run ${sandboxed ? inside : "with no sandbox"}.`);
  if (remember.length > 0) print(oneLine(`"Always allow" would store: ${remember.join(", ")}`));
  const rows = parts.map((part) => [COLOURS[part.verdict](part.verdict), oneLine(part.text), oneLine(part.reason)]);
  if (rows.length > 1) print(`\n${table(["ruling", "part", "why"], rows)}`);
}
