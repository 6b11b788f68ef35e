import { SatyrnError } from "../../base/errors.ts";
import { printable } from "../../base/text.ts";
import { runningServer, unloadModels } from "../../runtime/server.ts";
import { examples, print, printJson } from "../output.ts";
import type { Define } from "../program.ts";

export const define: Define = (command) =>
  command
    .option("--json", "print JSON")
    .addHelpText("after", examples("satyrn unload"))
    .action(async ({ json }: { json?: boolean }) => {
      const server = await runningServer();
      const { unloaded, busy } = server ? await unloadModels(server.url) : { unloaded: [], busy: [] };
      if (busy.length > 0) {
        throw new SatyrnError(`${busy.join(", ")} is still answering a request.`, "Let it finish, or run: satyrn stop");
      }
      if (json) printJson({ unloaded });
      else print(unloaded.length > 0 ? printable(`Unloaded ${unloaded.join(", ")}.`) : "No model is loaded.");
    });
