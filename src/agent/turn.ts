import { SatyrnError } from "../base/errors.ts";
import { findProgram } from "../base/process.ts";
import type { Reading, Situation } from "../model/dialects/dialect.ts";
import type { Timing, ToolCall, Usage } from "../model/types.ts";
import { statOf } from "../workspace/files.ts";
import { grammarOf } from "../workspace/source/parser.ts";
import { Checks, describeFailure, TESTS_PASS } from "./checks.ts";
import type { Briefed } from "./context/compose.ts";
import { namedFiles } from "./context/named.ts";
import type { EndReason } from "./events.ts";
import type { Outcome } from "./executor.ts";
import { FORMS } from "./guide/form.ts";
import { Guide } from "./guide/guide.ts";
import { isLed } from "./guide/scope.ts";
import { Voice } from "./guide/voice.ts";
import type { Parts } from "./parts.ts";
import { announcesStep, correctionFor, LOOP_WARNING, NUDGE, nudgeFor, slipIn } from "./slips.ts";
import type { Asking, Spoken } from "./speaker.ts";
import { StepWatch } from "./watch.ts";

const MOST_TURNS = 3000;
const MOST_CUTS = 3;
const MOST_CALLS = 50;
/** How often a failing check is handed back. */
const MOST_REPAIRS = { verify: 4, tests: 2 };

/** What one request has cost and done so far. */
export class Tally {
  text = "";
  turns = 0;
  repaired = 0;
  usage: Usage = { read: 0, cached: 0, written: 0 };
  timing: Timing = { loadMs: 0, readMs: 0, writeMs: 0 };
  readonly written = new Set<string>();
  readonly refused: string[] = [];
  readonly verdicts = new Map<string, boolean>();

  count({ usage, timing }: Spoken): void {
    this.turns++;
    for (const key of ["read", "cached", "written"] as const) this.usage[key] += usage[key];
    for (const key of ["loadMs", "readMs", "writeMs"] as const) this.timing[key] += timing[key];
  }
}

/** What a turn needs of the conversation around it. */
export interface Surroundings {
  tally: Tally;
  signal: AbortSignal;
  /** Compacts the history if it is full, or by `force`. */
  makeRoom(force?: boolean): Promise<void>;
  /** Adds what the person has typed meanwhile, and gives what is known about the last of it. */
  deliverQueued(): Promise<Briefed | undefined>;
  /** The files that the request before this one changed. */
  recent: readonly string[];
  beforeChange(paths: string[]): Promise<void>;
}

type Step = { call: ToolCall; content: string; outcomes: Outcome[] };

/** Whether a reply did nothing but make changes, and left nothing to put right. */
function hasLanded(steps: readonly Step[], { correction }: Reading): boolean {
  return (
    !correction && steps.every(({ outcomes }) => outcomes.every(({ change, unfinished }) => change && !unfinished))
  );
}

/** The loop: ask the model, run its calls, and go on until it has finished or is getting nowhere. */
export class Turn {
  private readonly parts: Parts;
  private readonly around: Surroundings;
  private readonly request: string;
  private readonly briefed: Briefed;
  private readonly checks: Checks;
  private readonly watch = new StepWatch();
  private readonly count = { slips: 0, runaways: 0, repairs: 0, steps: 0, nudges: 0, objections: 0 };
  /** The lines that changes have added, to tell whether a failing test concerns them. */
  private touched = "";
  private guide: Guide | undefined;
  /** What the pieces of the reply under way have cost. */
  private spent = new Tally();

  constructor(parts: Parts, around: Surroundings, request: string, briefed: Briefed) {
    this.parts = parts;
    this.around = around;
    this.request = request;
    this.briefed = briefed;
    this.checks = new Checks(parts, briefed.listed, around);
    this.guide = this.guideFor(briefed);
  }

  private guideFor(briefed: Briefed): Guide | undefined {
    if (!isLed(briefed.attacher.request, this.parts)) return undefined;
    const voice = new Voice((asking) => this.ask(asking), FORMS[this.parts.history.prefix.dialect]);
    return new Guide(this.parts, briefed, this.checks, voice, this.around.recent);
  }

  /** Whether the person has said more. */
  private async listen(): Promise<boolean> {
    const briefed = await this.around.deliverQueued();
    if (briefed) this.guide = this.guideFor(briefed);
    return briefed !== undefined;
  }

  /** What the verifier says before anything is changed, when it fails. */
  async opening(): Promise<string | undefined> {
    const first = this.parts.verify && !this.isLooking ? await this.checks.baseline() : undefined;
    return first && !first.passed ? describeFailure(first) : undefined;
  }

  async run(): Promise<EndReason> {
    const { tally } = this.around;
    while (tally.turns < MOST_TURNS) {
      await this.listen();
      if (this.guide?.isSpent) return "limit";
      const { reply, reading } = await this.speak();
      const slip = slipIn(reply, reading);
      this.record(reply, reading, slip);
      const ending = slip ? this.correct(slip, reply) : await this.act(reading);
      if (ending && !(ending === "done" && (await this.listen()))) return ending;
    }
    return "limit";
  }

  private get isLooking(): boolean {
    return this.parts.guard.mode === "plan" || this.parts.guard.mode === "read-only";
  }

  /** One whole reply. A prompt that does not fit is compacted, and a stream that breaks off is asked for again. */
  private async ask(asking: Omit<Asking, "signal">): Promise<Spoken> {
    const { speaker, emit } = this.parts;
    const { tally, signal } = this.around;
    const { slips } = this.count;
    const retry = slips > 0 ? { temperature: 0.4 + slips * 0.15, effort: speaker.model.info.efforts[0] } : {};
    for (let tries = 0; ; tries++) {
      await this.around.makeRoom();
      const reply = await speaker.ask({ ...retry, ...asking, signal });
      for (const each of [tally, this.spent]) each.count(reply);
      if (reply.stop !== "cut" && reply.stop !== "overflow") return reply;
      const isCut = reply.stop === "cut";
      if (tries >= (isCut ? MOST_CUTS : 1)) {
        if (!isCut)
          throw new SatyrnError(
            `The conversation does not fit the model's window: ${reply.error}`,
            "Give a larger --context, or a shorter request.",
          );
        throw new SatyrnError(
          `The model's reply keeps breaking off: ${reply.error}`,
          "Run `satyrn doctor`, or look at the server's log.",
        );
      }
      if (isCut) emit({ type: "notice", text: "The reply broke off. Asking again." });
      else await this.around.makeRoom(true);
    }
  }

  private async speak(): Promise<{ reply: Spoken; reading: Reading }> {
    const { files, tools, speaker } = this.parts;
    const situation: Situation = {
      tools: tools.map(({ spec }) => spec),
      isFile: (path) => !path.includes("\0") && path.length < 250 && statOf(files.resolve(path))?.isFile() === true,
      isProgram: (name) => /^[\w.+-]+$/.test(name) && findProgram(name) !== undefined,
    };
    this.spent = new Tally();
    const reply = await (this.guide?.reply() ?? this.ask({}));
    if (this.guide?.isAnswering) {
      return {
        reply,
        reading: { text: reply.text, content: reply.text, thinking: reply.thinking, calls: [], repaired: 0 },
      };
    }
    return { reply, reading: speaker.dialect.read(reply.runaway ? { ...reply, stop: "length" } : reply, situation) };
  }

  private record({ runaway }: Spoken, reading: Reading, slip: string | undefined): void {
    const { history, emit } = this.parts;
    const { tally } = this.around;
    const { usage, timing } = this.spent;
    const brief = (text: string) => (runaway ? text.slice(0, 300) : text);
    const taken = new Set(history.messages.flatMap((message) => (message.role === "tool" ? message.callId : [])));
    if (reading.calls.length > MOST_CALLS)
      reading.correction = `Only the first ${MOST_CALLS} calls ran. Send the rest again.`;
    // Servers refuse a history in which two calls share an id.
    reading.calls = reading.calls
      .slice(0, MOST_CALLS)
      .map((call, at) =>
        taken.has(call.id)
          ? { ...call, id: `call${(history.messages.length * MOST_CALLS + at).toString(36).padStart(5, "0")}` }
          : call,
      );
    const { calls, text } = reading;
    const thinking = brief(reading.thinking);
    const content = brief(reading.content) || (calls.length > 0 ? "" : "(no reply)");
    history.add({ role: "assistant", content, ...(thinking && { thinking }), ...(calls.length > 0 && { calls }) });
    emit({ type: "assistant", text: brief(text), thinking, usage, timing });
    tally.repaired += reading.repaired;
    if (!slip) [tally.text, this.count.slips] = [text, 0];
  }

  private correct(slip: string, reply: Spoken): EndReason | undefined {
    if (reply.runaway && this.count.runaways++ > 0) return "loop";
    const correction = correctionFor(slip, this.count.slips++);
    if (!correction)
      throw new SatyrnError(
        `The model gave no usable reply in ${this.count.slips} tries.`,
        "Word the request another way, or choose a stronger model.",
      );
    this.parts.emit({ type: "notice", text: `Asking again: ${slip}` });
    this.parts.history.add({ role: "user", content: correction });
    return undefined;
  }

  private async act(reading: Reading): Promise<EndReason | undefined> {
    if (reading.calls.length === 0) return this.nudge(reading.text) ? undefined : this.finish(false);
    const steps: Step[] = [];
    let verdict: ReturnType<StepWatch["observe"]>;
    for (const [at, call] of reading.calls.entries()) {
      const step = await this.runCall(call, reading, reading.calls.length - at);
      steps.push(step);
      const isLast = at === reading.calls.length - 1;
      if (isLast) verdict = this.watch.observe(steps);
      const hints = isLast
        ? [await this.tested(steps, reading), reading.correction, verdict === "warn" && LOOP_WARNING]
        : [];
      this.parts.history.add({
        role: "tool",
        callId: call.id,
        name: call.name,
        content: [step.content, ...hints].filter(Boolean).join("\n"),
      });
      this.around.signal.throwIfAborted();
    }
    this.count.steps++;
    const outcomes = steps.flatMap((step) => step.outcomes);
    if (!this.parts.person && (await this.checks.hasTurnedGreen())) return "done";
    if (verdict === "stop") return "loop";
    if (this.guide) return (await this.guide.settles(outcomes)) && !reading.correction ? this.finish(true) : undefined;
    return reading.inBlocks && hasLanded(steps, reading) ? this.finish(true) : undefined;
  }

  /** Spares a model that is about to be asked again the call that would run the tests. */
  private async tested(steps: readonly Step[], reading: Reading): Promise<string | undefined> {
    const isAskedAgain = !this.guide && !reading.inBlocks;
    return isAskedAgain && hasLanded(steps, reading) && (await this.checks.passesAtOnce()) ? TESTS_PASS : undefined;
  }

  private async runCall(call: ToolCall, reading: Reading, callsLeft: number): Promise<Step> {
    const { executor, speaker, history, files } = this.parts;
    const { tally, signal } = this.around;
    const outcomes: Outcome[] = [];
    for (const each of await executor.expand(call)) {
      const outcome = await executor.execute(each, {
        request: this.request,
        partial: reading.inBlocks === true || this.guide !== undefined,
        hasShown: (lines) => history.hasShown(lines),
        signal,
        budget: Math.max(150, Math.min(speaker.budget(75, 0.2), Math.floor(speaker.window / 2 / callsLeft))),
        beforeChange: async (paths) => {
          // The end of a check pauses the checkpoints, so the check goes first.
          if (paths.length > 0) await this.checks.baseline(paths.map((path) => files.relative(path)));
          await this.around.beforeChange(paths);
        },
      });
      outcomes.push(outcome);
      const refused = outcome.refused ?? outcome.notRetried;
      if (refused) tally.refused.push(`${call.name} ${outcome.summary}: ${refused}`);
      if (outcome.change) tally.written.add(outcome.change.path);
      this.touched += outcome.change?.diff ?? "";
      if (outcome.change || outcome.exitCode !== undefined) this.checks.noteChange();
      if (outcome.exitCode !== undefined) this.checks.noteCommand(outcome.summary, outcome.exitCode === 0);
    }
    return { call, outcomes, content: outcomes.map(({ content }) => content).join("\n") };
  }

  private nudge(text: string): boolean {
    if (this.guide) return false;
    const { files, history } = this.parts;
    const isFirst = this.count.steps === 0;
    const namesMissingFile = (said: string) =>
      this.around.tally.refused.length === 0 && namedFiles(said, files, this.briefed.listed).missing.length > 0;
    const [unwritten] = isFirst && text.includes("```") ? this.briefed.attacher.named.missing.filter(grammarOf) : [];
    const hasStalled = unwritten || announcesStep(text, (said) => isFirst && namesMissingFile(said));
    if (this.isLooking || !hasStalled || this.count.nudges++ > 0) return false;
    history.add({ role: "user", content: unwritten ? nudgeFor(unwritten) : NUDGE });
    return true;
  }

  /** The model has stopped. It goes on only if a check fails or a hook objects. */
  private async finish(hasActed: boolean): Promise<EndReason | undefined> {
    const { history, verify, extensions } = this.parts;
    const { tally, signal } = this.around;
    const failure =
      this.isLooking || (this.guide?.isAnswering && !verify) || !(verify || this.touched)
        ? undefined
        : await this.checks.failure(this.touched);
    if (failure) {
      if (this.count.repairs++ >= MOST_REPAIRS[verify ? "verify" : "tests"]) return verify ? "limit" : "done";
      await this.guide?.follow(failure.output);
      history.add({
        role: "user",
        content: [describeFailure(failure), hasActed ? "" : "Put that right."].filter(Boolean).join("\n\n"),
      });
      return undefined;
    }
    for (const extension of extensions) {
      const objection = await extension.turnEnd?.(tally.text, signal);
      if (!objection) continue;
      if (this.count.objections++ >= MOST_REPAIRS.verify) return "limit";
      history.add({ role: "user", content: objection });
      return undefined;
    }
    return "done";
  }
}
