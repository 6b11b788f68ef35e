import { EXIT, UsageError } from "../../base/errors.ts";
import { openCheckpoints } from "../../workspace/checkpoints/checkpoints.ts";
import { checkpointedFolder } from "../../workspace/checkpoints/history.ts";
import { describeReport } from "../../workspace/checkpoints/report.ts";
import { statOf } from "../../workspace/files.ts";
import { examples, print, printJson } from "../output.ts";
import type { Define } from "../program.ts";

export const define: Define = (command) => {
  command
    .argument("[dir]", "the project's folder", ".")
    .option("--redo", "make the last undone turn again")
    .option("--json", "print JSON")
    .addHelpText("after", examples("satyrn undo", "satyrn undo --redo"))
    .action(async (dir: string, flags: { redo?: boolean; json?: boolean }) => {
      if (!statOf(dir)?.isDirectory()) {
        throw new UsageError(`${dir} is not a folder.`, "Give the project's folder, or run satyrn undo inside it.");
      }
      const checkpoints = openCheckpoints(checkpointedFolder(dir));
      const report = await (flags.redo ? checkpoints.redo() : checkpoints.undo());
      if (flags.json) printJson(report);
      else print(describeReport(report));
      const { restored, removed, merged, left } = report;
      if (left.length > 0 && restored.length + removed.length + merged.length === 0) process.exitCode = EXIT.failed;
    });
};
