import { basename, join } from "node:path";
import { instructionFile, instructions } from "../agent/context/briefing.ts";
import type { Extension } from "../agent/tool.ts";
import { SatyrnError } from "../base/errors.ts";
import { isInside } from "../base/files.ts";
import { codeSpan } from "../base/text.ts";
import { repositoryRoot } from "../config/paths.ts";
import { realPath } from "../guard/paths.ts";
import { isSecretPath, maskSecrets } from "../guard/secrets.ts";
import type { Guard } from "../guard/types.ts";
import type { ProjectFiles } from "../workspace/files.ts";

/** `/remember` adds a line to the project's instruction file. */
export function openMemory({ files, guard, window }: { files: ProjectFiles; guard: Guard; window: number }): Extension {
  const untold: string[] = [];

  async function remember(typed: string): Promise<string> {
    const fact = typed
      .trim()
      .replace(/^[-*] +/, "")
      .replace(/\s*\n\s*/g, " ");
    if (!fact)
      throw new SatyrnError("There is nothing to remember.", "Say what: /remember Run the tests with make check");
    if (maskSecrets(fact) !== fact)
      throw new SatyrnError(
        "That holds a key, and the instruction file is shared.",
        "Name the variable that holds it.",
      );
    const root = repositoryRoot(files.folder);
    const path = instructionFile(files.folder) ?? instructionFile(root) ?? join(root, "AGENTS.md");
    const name = codeSpan(files.relative(path));
    if (!isInside(realPath(root), realPath(path)) || isSecretPath(realPath(path)))
      throw new SatyrnError(
        `${basename(path)} links to a secret file, or out of the project.`,
        "Make it a file of its own.",
      );
    // Typing the command is the answer to any question that the guard would ask.
    const { verdict, reason } = await guard.judge("write", [{ kind: "write", path }]);
    if (verdict === "deny") throw new SatyrnError(`Not remembered: ${reason}.`, "Change the mode or the rule first.");

    const { bytes = Buffer.alloc(0), text = "" } = files.load(path) ?? {};
    const line = `- ${fact}`;
    if (text.split("\n").includes(line)) return `${name} already says that.`;
    const newline = bytes.includes("\r\n") ? "\r\n" : "\n";
    files.save(path, Buffer.concat([bytes, Buffer.from(`${/[^\n]$/.test(text) ? newline : ""}${line}${newline}`)]));
    untold.push(line);
    return instructions(files.folder, Math.floor(window / 8)).includes(line)
      ? `Added to ${name}.`
      : `Added to ${name}, which is too long for this window: later conversations will not see its end. Shorten it.`;
  }

  return {
    commands: [{ name: "remember", description: "add a line to the project's instructions", run: remember }],
    // The instructions are being read from the file, new lines included.
    get context() {
      untold.length = 0;
      return undefined;
    },
    attach: async () => (untold.length > 0 ? `New instructions:\n${untold.splice(0).join("\n")}` : undefined),
  };
}
