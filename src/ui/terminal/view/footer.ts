import { basename } from "node:path";
import { visibleWidth } from "@earendil-works/pi-tui";
import kleur from "kleur";
import type { AgentEvent } from "../../../agent/events.ts";
import type { Conversation } from "../../../agent/types.ts";
import type { Mode } from "../../../config/choices.ts";
import type { Usage } from "../../../model/types.ts";
import { shortName } from "../../../runtime/models/names.ts";
import { percent } from "../../format.ts";
import { clip, dotted, oneLine, type Paint, spread } from "./text.ts";

export const MODE_PAINTS: Record<Mode, Paint> = {
  plan: kleur.magenta,
  "read-only": kleur.blue,
  ask: kleur.yellow,
  auto: kleur.green,
  full: kleur.red,
};

/** Mode, model, how full the window is, and how much of the last request came from the cache. */
export class Footer {
  private conversation: Conversation | undefined;
  private usage: Usage | undefined;
  /** Kept between frames, since it takes a pass over the conversation. */
  private used: number | undefined;

  follow(conversation: Conversation): void {
    this.conversation = conversation;
    this.usage = this.used = undefined;
  }

  observe(event: AgentEvent): void {
    if (event.type === "assistant") this.usage = event.usage;
    if (event.type !== "delta" && event.type !== "tool_output") this.used = undefined;
  }

  render(width: number): string {
    if (!this.conversation) return kleur.dim("  starting");
    const { mode, model, effort, folder } = this.conversation;
    this.used ??= this.conversation.context().used;
    const window = model.context >= 1024 ? `${Math.round(model.context / 1024)}k` : model.context;
    const fill = `${percent(this.used / model.context)} of ${window}`;
    const figures = dotted(
      fill,
      this.usage?.read ? `cache ${percent(this.usage.cached / this.usage.read)}` : undefined,
    );
    const name =
      oneLine(shortName(model.name)) + (effort === "off" || model.efforts.length === 0 ? "" : ` (${effort})`);
    const room = Math.max(8, width - mode.length - visibleWidth(figures) - 8);
    const left = `  ${MODE_PAINTS[mode](mode)}${kleur.dim(` · ${clip(name, room)}`)}${kleur.dim(` · ${figures}`)}`;
    return spread(left, kleur.dim(oneLine(basename(folder))), width);
  }
}
