import { printable } from "../../base/text.ts";
import { runtimePath } from "../../config/paths.ts";
import { unlinkCommand } from "../../runtime/link.ts";
import { examples, note, print, printJson } from "../output.ts";
import type { Define } from "../program.ts";

export const define: Define = (command) =>
  command
    .option("--json", "print JSON")
    .addHelpText("after", examples("satyrn uninstall"))
    .action(({ json }: { json?: boolean }) => {
      const removed = unlinkCommand();
      if (json) return printJson({ removed });
      print(printable(removed.length > 0 ? `Removed ${removed.join(", ")}` : "satyrn install has left no command."));
      note(`Models, settings and conversations stay in ${runtimePath()}`);
    });
