import kleur from "kleur";
import { formatSeconds } from "../../../base/text.ts";
import { percent } from "../../format.ts";
import { MODE_MEANINGS } from "../../modes.ts";
import { pairs } from "../view/blocks.ts";
import { formatCount, oneLine, shortPath } from "../view/text.ts";
import type { Command } from "./types.ts";

const BAR_CELLS = 12;

export const context: Command = {
  name: "context",
  description: "show where the tokens went, and their cost in seconds",
  immediate: true,
  run({ display, session }) {
    const { window, used, parts } = session.conversation.context();
    const column = Math.max(5, ...parts.map(({ name }) => name.length));
    const row = (name: string, tokens: string, seconds: string) =>
      `  ${oneLine(name).padEnd(column)} ${tokens.padStart(8)} ${seconds.padStart(12)}`;
    const bar = (tokens: number) => kleur.cyan("━".repeat(Math.ceil((tokens / Math.max(1, used)) * BAR_CELLS)));
    const total = parts.reduce((sum, part) => sum + part.seconds, 0);
    display.say(() => [
      kleur.dim(row("", "tokens", "to read")),
      ...parts.map(
        ({ name, tokens, seconds }) => `${row(name, formatCount(tokens), formatSeconds(seconds))}  ${bar(tokens)}`,
      ),
      kleur.bold(row("total", formatCount(used), formatSeconds(total))),
      "",
      kleur.dim(`  ${percent(used / window)} of ${formatCount(window)}. What is cached is not read again.`),
    ]);
  },
};

export const status: Command = {
  name: "status",
  description: "show the model, the server and the mode",
  immediate: true,
  run({ display, session }) {
    const { conversation } = session;
    const { model, mode, effort, folder, id } = conversation;
    display.say(
      pairs([
        ["model", `${model.name}, ${model.dialect} dialect, effort ${effort}`],
        ["server", `${model.provider} at ${model.url}`],
        ["window", `${formatCount(conversation.context().used)} of ${formatCount(model.context)} tokens`],
        ["mode", `${mode}: ${MODE_MEANINGS[mode]}`],
        ["folder", shortPath(folder)],
        ["conversation", id],
      ]),
    );
  },
};
