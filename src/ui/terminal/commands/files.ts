import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { SatyrnError } from "../../../base/errors.ts";
import { env } from "../../../config/env.ts";
import { expandHome } from "../../../guard/paths.ts";
import { indent, note } from "../view/blocks.ts";
import { diffRows, diffSize, drawDiff } from "../view/diff.ts";
import { plain, shortPath } from "../view/text.ts";
import type { Command } from "./types.ts";

/** The existing path that a person typed, completed or dragged in: with `@`, quotes, `~` or escaped spaces. */
export function typedPath(folder: string, typed: string): string {
  const bare = expandHome(typed.replace(/^@?(["'])(.*)\1$/, "$2").replaceAll("\\ ", " "));
  const path = [bare, bare.replace(/^@/, "")].map((name) => resolve(folder, name)).find((each) => existsSync(each));
  if (!path) throw new SatyrnError(`${resolve(folder, bare)} does not exist.`, "Check the name.");
  return path;
}

export const undo: Command = {
  name: "undo",
  description: "restore the files that the last turn changed",
  run: async ({ display, session }) => display.say(note(await session.conversation.undo(), plain)),
};

export const redo: Command = {
  name: "redo",
  description: "take back an undo",
  run: async ({ display, session }) => display.say(note(await session.conversation.redo(), plain)),
};

export const diff: Command = {
  name: "diff",
  description: "show all that this conversation changed",
  async run({ display, session }) {
    const rows = diffRows(await session.conversation.diff());
    if (rows.length === 0) display.say(note("Nothing has changed."));
    else display.screen.append((width) => [...drawDiff(rows, width - 2), "", diffSize(rows)].map(indent));
  },
};

/** The person's own editor setting is a command line, such as `code --wait`; the path never passes through the shell. */
async function edit(editor: string, path: string): Promise<void> {
  const child =
    process.platform === "win32"
      ? spawn(`${editor} "%SATYRN_OPEN%"`, { shell: true, stdio: "inherit", env: { ...env, SATYRN_OPEN: path } })
      : spawn("sh", ["-c", `${editor} "$1"`, "sh", path], { stdio: "inherit" });
  const [code] = await once(child, "exit");
  if (code !== 0) throw new SatyrnError(`${editor} failed.`, "Check VISUAL and EDITOR.");
}

async function showOnDesktop(path: string): Promise<void> {
  const opener = { darwin: "open", win32: "explorer" }[process.platform as string] ?? "xdg-open";
  const child = spawn(opener, [path], { stdio: "ignore", detached: true });
  child.unref();
  await once(child, "spawn").catch((cause) => {
    throw new SatyrnError(`${opener} could not be started.`, "Set EDITOR, and name a file.", { cause });
  });
}

export const open: Command = {
  name: "open",
  usage: "[path]",
  description: "open a file in your editor, or the folder",
  async run({ display, session }, typed) {
    const path = typedPath(session.conversation.folder, typed || ".");
    const editor = env.VISUAL || env.EDITOR;
    if (editor && statSync(path).isFile()) await display.screen.lend(() => edit(editor, path));
    else await showOnDesktop(path);
    display.say(note(`Opened ${shortPath(path)}.`));
  },
};
