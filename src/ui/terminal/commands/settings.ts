import { unlessAborted } from "../../../base/abort.ts";
import { SatyrnError } from "../../../base/errors.ts";
import { suggest } from "../../../base/text.ts";
import { EFFORTS, MODES, PROVIDERS } from "../../../config/choices.ts";
import { MODE_MEANINGS } from "../../modes.ts";
import type { Display } from "../display.ts";
import type { Choices } from "../host.ts";
import { note } from "../view/blocks.ts";
import type { Command, CommandContext } from "./types.ts";

interface Menu<T extends string> {
  noun: string;
  values: readonly T[];
  current: T;
  meanings?: Record<T, string>;
}

/** The value that was typed, or else one picked from a list. */
async function choose<T extends string>(display: Display, menu: Menu<T>, typed: string): Promise<T | undefined> {
  const { noun, values, current, meanings } = menu;
  const items = values.map((value) => ({ value, label: value, description: meanings?.[value] }));
  const word = typed.toLowerCase() || (await display.pick(`Which ${noun}?`, items, current));
  const chosen = values.find((value) => value === word);
  if (word && !chosen) throw new SatyrnError(`There is no ${noun} "${typed}".`, suggest(typed, values));
  return chosen;
}

/** Moves the conversation to the model that `choices` name, or else to one picked from their server's list. */
async function switchModel({ display, session }: CommandContext, choices: Choices, name: string, signal: AbortSignal) {
  const { host, conversation } = session;
  const pick = async () => {
    const names = await unlessAborted(host.listModels(conversation.folder, choices, display.progress), signal);
    if (names.length === 0) throw new SatyrnError("That server lists no model.", "Load or pull one there first.");
    const items = names.map((value) => ({ value, label: value }));
    return display.pick("Which model?", items, conversation.model.name);
  };
  const chosen = { ...choices, model: name || (await pick()) };
  if (!chosen.model) return;
  const opened = await unlessAborted(host.openModel(conversation.folder, chosen, display.progress, signal), signal);
  await conversation.setModel(opened);
  session.choices = chosen;
  display.footer.follow(conversation);
  display.say(note(`Now using ${opened.info.name} at ${opened.info.url}.`));
  session.warm();
}

export const model: Command = {
  name: "model",
  usage: "[name]",
  description: "change the model",
  run: (context, name, signal) => switchModel(context, context.session.choices, name, signal),
};

export const provider: Command = {
  name: "provider",
  usage: "[name] [url]",
  description: "change the server",
  choices: PROVIDERS,
  async run(context, argument, signal) {
    const { display, session } = context;
    const [typed = "", ...rest] = argument.split(/\s+/);
    const menu = { noun: "provider", values: PROVIDERS, current: session.conversation.model.provider };
    const chosen = await choose(display, menu, typed);
    const baseUrl = rest.find((word) => /^https?:\/\//i.test(word));
    const name = rest.find((word) => word !== baseUrl) ?? "";
    if (chosen) await switchModel(context, { ...session.choices, provider: chosen, baseUrl }, name, signal);
  },
};

export const mode: Command = {
  name: "mode",
  usage: "[mode]",
  description: "change what may be done without asking",
  choices: MODES,
  immediate: true,
  async run({ display, session: { conversation } }, typed) {
    const menu = { noun: "mode", values: MODES, current: conversation.mode, meanings: MODE_MEANINGS };
    const chosen = await choose(display, menu, typed);
    if (!chosen) return;
    conversation.setMode(chosen);
    display.say(note(`In ${chosen} mode, the agent ${MODE_MEANINGS[chosen]}.`));
  },
};

export const effort: Command = {
  name: "effort",
  usage: "[level]",
  description: "change how much the model thinks",
  choices: EFFORTS,
  immediate: true,
  async run({ display, session }, typed) {
    const { conversation } = session;
    const { name, efforts } = conversation.model;
    if (efforts.length === 0) throw new SatyrnError(`${name} has no levels of thinking.`, "/model chooses another.");
    const menu = { noun: "level", values: typed ? EFFORTS : efforts, current: conversation.effort };
    const chosen = await choose(display, menu, typed);
    if (!chosen) return;
    conversation.setEffort(chosen);
    session.choices.effort = chosen;
    display.say(note(`The effort is now ${conversation.effort}.`));
  },
};
