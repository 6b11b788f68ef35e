import { statSync } from "node:fs";
import { UsageError } from "../../base/errors.ts";
import { printable } from "../../base/text.ts";
import { distrust, listProjects, projectOf, trust } from "../../config/trust.ts";
import { examples, print, printJson, table } from "../output.ts";
import type { Define } from "../program.ts";

function add(folder: string): void {
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) {
    throw new UsageError(`${folder} is not a folder.`, "Give a project's folder, or one of: list, remove.");
  }
  trust(folder);
  print(printable(`Trusted ${projectOf(folder)}: its settings, hooks and servers now count.`));
}

function list({ json }: { json?: boolean }): void {
  const projects = listProjects();
  const rows = projects.map(({ folder, trusted, allow }) =>
    [folder, trusted ? "yes" : "no", allow.join(", ")].map(printable),
  );
  if (json) printJson({ projects });
  else print(rows.length > 0 ? table(["project", "trusted", "always allowed"], rows) : "No project is trusted.");
}

function remove(folder: string): void {
  const project = projectOf(folder);
  print(printable(distrust(folder) ? `No longer trusting ${project}.` : `${project} was not trusted.`));
}

export const define: Define = (command) => {
  command
    .argument("[folder]", "the project", ".")
    .addHelpText("after", examples("satyrn trust", "satyrn trust list", "satyrn trust remove ~/code/app"))
    .action(add);
  command
    .command("list")
    .description("list the trusted projects, and what is always allowed in each")
    .option("--json", "print JSON")
    .addHelpText("after", examples("satyrn trust list --json"))
    .action(list);
  command
    .command("remove")
    .description('take back trust, and forget every "always allow"')
    .argument("[folder]", "the project", ".")
    .addHelpText("after", examples("satyrn trust remove ~/code/app"))
    .action(remove);
};
