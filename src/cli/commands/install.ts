import { dirname } from "node:path";
import { printable } from "../../base/text.ts";
import { isOnPath, linkCommand, quote } from "../../runtime/link.ts";
import { examples, note, print, printJson } from "../output.ts";
import type { Define } from "../program.ts";

export const define: Define = (command) =>
  command
    .option("--bin-dir <folder>", "where the command goes (default: ~/.local/bin)")
    .option("--json", "print JSON")
    .addHelpText("after", examples("satyrn install", "satyrn install --bin-dir ~/bin"))
    .action(({ binDir, json }: { binDir?: string; json?: boolean }) => {
      const path = linkCommand(binDir);
      const onPath = isOnPath(dirname(path));
      if (json) printJson({ path, onPath });
      else print(printable(`Installed ${path}`));
      if (onPath) return;
      const how = process.platform === "win32" ? "" : `: export PATH=${quote(dirname(path))}:"$PATH"`;
      note(`${dirname(path)} is not on your PATH. Add it in your shell's start-up file${how}`);
    });
