import { stopServer } from "../../runtime/server.ts";
import { examples, print, printJson } from "../output.ts";
import type { Define } from "../program.ts";

export const define: Define = (command) =>
  command
    .option("--json", "print JSON")
    .addHelpText("after", examples("satyrn stop"))
    .action(async ({ json }: { json?: boolean }) => {
      const stopped = await stopServer();
      if (json) printJson({ stopped });
      else print(stopped ? "Stopped the server." : "The server is not running.");
    });
