import { messageOf } from "../../base/errors.ts";
import { findProgram } from "../../base/process.ts";
import { plural } from "../../base/text.ts";
import { languageEntries } from "../../config/language-servers.ts";
import { mcpEntries, withVariables } from "../../config/mcp-servers.ts";
import type { Settings } from "../../config/settings.ts";
import { isTrusted } from "../../config/trust.ts";
import { installed } from "../../tools/lsp/installed.ts";
import { programAt } from "../../tools/server-process.ts";
import { type Check, check, ok, warn } from "./check.ts";

/** What can be said of the servers without starting one. There is no line for what is not there. */
export async function extensionChecks(folder: string, settings: Settings): Promise<Check[]> {
  const mcp = await check("mcp", () => {
    const entries = Object.entries(mcpEntries(folder, settings, isTrusted(folder))).filter(
      ([, { enabled }]) => enabled !== false,
    );
    const faults = entries.flatMap(([name, { command, args, env, url, headers, cwd }]) => {
      try {
        withVariables(JSON.stringify([args, env, url, headers]));
        return command && !findProgram(programAt(cwd, withVariables(command))) ? `${name}: there is no ${command}` : [];
      } catch (error) {
        return `${name}: ${messageOf(error)}`;
      }
    });
    if (faults.length > 0) return warn(faults.join("; "), "Put that right, then run: satyrn mcp list");
    return ok(
      entries.length > 0 ? `${plural(entries.length, "server")}, not started here: \`satyrn mcp list\` tries them` : "",
    );
  });
  const lsp = await check("lsp", () => {
    const entries = languageEntries(settings).map((entry) => ({ ...entry, argv: installed(entry, folder) }));
    const missing = entries.filter(({ argv, isConfigured }) => isConfigured && !argv);
    if (missing.length > 0)
      return warn(
        missing.map(({ name, candidates }) => `${name}: there is no ${candidates[0]?.[0]}`).join("; "),
        "Install it, or correct its command in the settings.",
      );
    return ok(entries.flatMap(({ name, argv }) => (argv ? `${name} (${argv[0]})` : [])).join(", "));
  });
  return [mcp, lsp].filter(({ detail }) => detail);
}
