import kleur from "kleur";
import type { AgentEvent, LoggedEvent, PlanStep } from "../../../agent/events.ts";
import { plural } from "../../../base/text.ts";
import type { Block, Screen, Size } from "../screen.ts";
import {
  callLine,
  checklist,
  ending,
  isOneLine,
  note,
  OWN_COMMAND,
  outputLine,
  request,
  spaced,
  toolCall,
} from "./blocks.ts";
import { StreamingReply } from "./reply.ts";
import { outputLines } from "./text.ts";

/** A resumed conversation shows only this many of its last events, so that it opens at once whatever its length. */
const REPLAYED = 80;
const LIVE_OUTPUT = { rows: 8, characters: 8000 };
const PLAN_ROWS = 6;

/** Turns a conversation's events into finished blocks, and draws what is still under way. */
export class Transcript {
  /** The latest request: unfolding reaches back to it. */
  lastRequest: Block | undefined;
  /** Stands for the request until the agent has found its files and accepted it. */
  private sent: Block | undefined;
  private reply: StreamingReply | undefined;
  private running: { name: string; summary: string; output: string } | undefined;
  private plan: readonly PlanStep[] = [];
  private turnStart: number | undefined;
  /** Calls of one line each stand together, with no empty line between them. */
  private afterCall = false;

  constructor(private readonly screen: Screen) {}

  /** Adds a block, after an empty line. */
  say(block: Block): void {
    this.afterCall = false;
    this.screen.append(spaced(block));
  }

  replay(id: string, past: readonly LoggedEvent[]): void {
    const earlier = past.length - REPLAYED;
    if (earlier > 0) this.say(note(`… ${plural(earlier, "earlier event")}: satyrn history show ${id}`));
    for (const event of past.slice(-REPLAYED)) this.show(event);
    this.settle();
  }

  beginTurn(text: string): void {
    this.sent = spaced(request(text));
    this.turnStart = performance.now();
  }

  show(event: AgentEvent): void {
    switch (event.type) {
      case "user":
        this.sent = undefined;
        this.afterCall = false;
        this.lastRequest = spaced(request(event.text, event.attached));
        this.screen.append(this.lastRequest);
        break;
      case "phase":
        // A request that is made again starts its reply again.
        if (event.phase === "reading" && !event.warming) this.reply = undefined;
        break;
      case "delta":
        this.currentReply().add(event);
        break;
      case "assistant":
        this.currentReply().finish(event);
        this.reply = undefined;
        break;
      case "tool_start":
        this.running = { name: event.name, summary: event.summary, output: "" };
        break;
      case "tool_output":
        if (this.running) this.running.output = (this.running.output + event.text).slice(-LIVE_OUTPUT.characters);
        break;
      case "tool_result": {
        const block = toolCall(event, this.running !== undefined && this.turnStart === undefined);
        this.screen.append(this.afterCall ? block : spaced(block));
        this.afterCall = isOneLine(event);
        this.running = undefined;
        break;
      }
      case "notice":
        this.say(note(event.text, kleur.yellow));
        break;
      case "plan":
        this.plan = event.steps;
        break;
      case "result": {
        const seconds = this.turnStart === undefined ? undefined : (performance.now() - this.turnStart) / 1000;
        this.settle();
        this.say(ending(event, seconds));
      }
    }
  }

  /** Ends the turn: what was cut short stays on the screen. */
  settle(): void {
    if (this.sent) this.screen.append(this.sent);
    this.reply?.finish();
    if (this.plan.length > 0) this.say(checklist(this.plan));
    this.sent = this.reply = this.running = this.turnStart = undefined;
    this.plan = [];
  }

  render({ width, height }: Size): string[] {
    const plan = this.planInView(width);
    const room = Math.max(1, height - plan.length);
    const reply = this.reply?.render({ width, height: room }, this.screen.expanded) ?? [];
    return [...(this.sent?.(width, false) ?? []), ...reply, ...this.runningCall({ width, height: room }), ...plan];
  }

  private currentReply(): StreamingReply {
    this.reply ??= new StreamingReply((block) => {
      this.afterCall = false;
      this.screen.append(block);
    });
    return this.reply;
  }

  private runningCall({ width, height }: Size): string[] {
    if (!this.running) return [];
    const { name, summary, output } = this.running;
    const rows = Math.max(1, Math.min(height - 2, this.screen.expanded ? height : LIVE_OUTPUT.rows));
    const head = callLine(kleur.yellow("○"), this.turnStart === undefined ? OWN_COMMAND : name, summary, "", width);
    return [...(this.afterCall ? [] : [""]), head, ...outputLines(output).slice(-rows).map(outputLine)];
  }

  private planInView(width: number): string[] {
    if (this.plan.length === 0) return [];
    const done = this.plan.filter((step) => step.done).length;
    const first = Math.max(0, Math.min(done - 1, this.plan.length - PLAN_ROWS));
    const steps = checklist(this.plan)(width, false).slice(first, first + PLAN_ROWS);
    return ["", kleur.dim(`  Plan: ${done} of ${this.plan.length} done`), ...steps];
  }
}
