import { realpathSync, statSync } from "node:fs";
import { folderOf, listConversations } from "../../../agent/log.ts";
import { SatyrnError } from "../../../base/errors.ts";
import { formatWhen } from "../../format.ts";
import { note } from "../view/blocks.ts";
import { typedPath } from "./files.ts";
import type { Command } from "./types.ts";

function folderAt(from: string, typed: string): string {
  const path = typedPath(from, typed);
  if (!statSync(path).isDirectory()) throw new SatyrnError(`${path} is not a folder.`, "Name a folder.");
  return realpathSync(path);
}

export const clear: Command = {
  name: "clear",
  description: "start a new conversation; this one is kept",
  run: ({ session }, _, signal) => session.open(session.conversation.folder, undefined, signal),
};

export const resume: Command = {
  name: "resume",
  usage: "[id]",
  description: "go back to an earlier conversation",
  async run({ display, session }, typed, signal) {
    const { id: current, folder } = session.conversation;
    const items = listConversations(folder)
      .filter(({ id }) => id !== current)
      .map(({ id, title, updated }) => ({ value: id, label: title, description: formatWhen(updated) }));
    if (!typed && items.length === 0) {
      throw new SatyrnError(
        "This folder has no other conversation.",
        "`satyrn history --all` lists those of all folders.",
      );
    }
    const id = typed || (await display.pick("Which conversation?", items));
    if (id && current.startsWith(id)) display.say(note("That is this conversation."));
    else if (id) await session.open(folderAt(folder, folderOf(id) ?? folder), id, signal);
  },
};

export const cd: Command = {
  name: "cd",
  usage: "<folder>",
  description: "start a conversation in another folder",
  async run({ session }, typed, signal) {
    if (!typed)
      throw new SatyrnError(`This conversation is in ${session.conversation.folder}.`, "Name another folder.");
    const folder = folderAt(session.conversation.folder, typed);
    await session.askTrust(folder, signal);
    signal.throwIfAborted();
    await session.open(folder, undefined, signal);
  },
};

export const compact: Command = {
  name: "compact",
  description: "shorten the conversation to make room",
  async run({ session }, _, signal) {
    await session.conversation.compact(signal);
    session.warm();
  },
};
