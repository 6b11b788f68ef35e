import { existsSync, realpathSync } from "node:fs";
import { resolve } from "node:path";
import { deleteConversation, listConversations, readEvents } from "../../agent/log.ts";
import { SatyrnError } from "../../base/errors.ts";
import { writeAtomic } from "../../base/files.ts";
import { printable } from "../../base/text.ts";
import { formatWhen } from "../../ui/format.ts";
import { toMarkdown } from "../../ui/history.ts";
import { examples, note, print, printJson, table } from "../output.ts";
import type { Define } from "../program.ts";
import { subcommand } from "../subcommand.ts";

const ID_HELP = "a conversation's id, or the start of it (default: this folder's latest)";

const here = () => realpathSync(process.cwd());
const cell = (text: string) => printable(text).replace(/\s+/g, " ");

function list({ all, json }: { all?: boolean; json?: boolean }): void {
  const conversations = listConversations(all ? undefined : here());
  const rows = conversations.map(({ id, updated, folder, title }) =>
    [id, formatWhen(updated), ...(all ? [folder] : []), title].map(cell),
  );
  if (json) printJson(conversations);
  else if (rows.length > 0) print(table(["id", "updated", ...(all ? ["folder"] : []), "request"], rows));
  else
    note(all ? "There is no conversation yet." : "This folder has no conversation. --all lists those of all folders.");
}

function orLatest(id: string | undefined): string {
  const found = id ?? listConversations(here())[0]?.id;
  if (!found) throw new SatyrnError("This folder has no conversation.", "`satyrn history --all` lists the others.");
  return found;
}

function document(id: string): string {
  return printable(toMarkdown(id, readEvents(id)));
}

function exportTo(file: string, id: string, force: boolean | undefined): void {
  if (existsSync(file) && !force) throw new SatyrnError(`${file} exists.`, "Name another file, or add --force.");
  writeAtomic(resolve(file), document(id));
  note(`Wrote ${file}.`);
}

export const define: Define = (command) => {
  command.addHelpText(
    "after",
    examples(
      "satyrn history",
      "satyrn history show",
      "satyrn history export 3f2a -o talk.md",
      "satyrn history delete 3f2a",
    ),
  );
  subcommand(command, "list", "list this folder's conversations, latest first", "--all", { isDefault: true })
    .option("--all", "those of every folder")
    .action(list);
  command
    .command("show")
    .description("print a conversation")
    .argument("[id]", ID_HELP)
    .option("--json", "print its events, one a line")
    .addHelpText("after", examples("satyrn history show 3f2a"))
    .action((id: string | undefined, { json }: { json?: boolean }) => {
      if (json) readEvents(orLatest(id)).forEach(printJson);
      else print(document(orLatest(id)).trimEnd());
    });
  command
    .command("export")
    .description("write a conversation as Markdown")
    .argument("[id]", ID_HELP)
    .option("-o, --output <file>", "write to this file, not to standard output")
    .option("--force", "replace the file")
    .addHelpText("after", examples("satyrn history export 3f2a -o talk.md"))
    .action((id: string | undefined, { output, force }: { output?: string; force?: boolean }) =>
      output ? exportTo(output, orLatest(id), force) : print(document(orLatest(id)).trimEnd()),
    );
  command
    .command("delete")
    .alias("rm")
    .description("delete conversations")
    .argument("<id...>", "their ids, or the start of each")
    .addHelpText("after", examples("satyrn history delete 3f2a 9c41"))
    .action((ids: string[]) => {
      for (const id of ids) {
        deleteConversation(id);
        note(`Deleted ${id}.`);
      }
    });
};
