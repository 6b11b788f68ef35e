import type { AgentEvent } from "../../agent/events.ts";
import type { Conversation } from "../../agent/types.ts";
import { timeLimit, unlessAborted } from "../../base/abort.ts";
import { SatyrnError } from "../../base/errors.ts";
import type { Mode } from "../../config/choices.ts";
import type { Display } from "./display.ts";
import type { Choices, Host } from "./host.ts";
import { personAt, trustQuestion } from "./input/questions.ts";
import { note, thrown } from "./view/blocks.ts";
import { shortPath } from "./view/text.ts";

/** The conversation that is open, and the changes from one to another. */
export class Session {
  current: Conversation | undefined;
  choices: Choices = {};
  /** Handed to the running request, and not delivered yet. */
  steering: string[] = [];
  /** Whether there is anything to resume. */
  used = false;
  private sending = false;
  private lastReply = "";
  private modeBeforePlan: Mode = "auto";
  private unsubscribe: (() => void) | undefined;

  constructor(
    readonly host: Host,
    private readonly display: Display,
  ) {}

  get conversation(): Conversation {
    if (!this.current) throw new SatyrnError("The conversation has not opened yet.", "Try again in a moment.");
    return this.current;
  }

  /** Asks, once for each project, whether its own settings count. Dismissed, it is asked again the next time. */
  async askTrust(folder: string, signal: AbortSignal): Promise<void> {
    const files = await this.host.undecidedFiles(folder);
    const answer = files.length > 0 ? await this.display.ask(trustQuestion(folder, files), signal) : undefined;
    if (answer) await this.host.decideTrust(folder, answer.key === "y");
  }

  /** Opens a conversation. The one before it stays open if that fails or is cancelled. */
  async open(folder: string, resume: string | undefined, signal: AbortSignal): Promise<void> {
    const { display, current: previous } = this;
    const person = personAt(
      (question, asked) => display.ask(question, asked),
      () => this.lastReply,
    );
    const choices = { ...this.choices, ...(previous && { mode: previous.mode }) };
    const opening = this.host.open({ folder, resume, choices, person, progress: display.progress, signal });
    const opened = await unlessAborted(opening, signal).catch((error) => {
      opening.then((late) => late.close()).catch(() => {});
      throw error;
    });
    this.unsubscribe?.();
    // Closing can unload the model, so it comes before the new conversation reads ahead.
    await previous?.close().catch((error) => display.say(thrown(error)));
    this.adopt(opened, previous !== undefined);
  }

  warm(draft?: string): void {
    void this.current?.warm(draft);
  }

  /** Runs a request. Returns whether it ended well, and what was typed meanwhile but came too late for it. */
  async send(text: string, signal: AbortSignal): Promise<{ done: boolean; undelivered: string[] }> {
    this.display.transcript.beginTurn(text);
    this.used = this.sending = true;
    const { reason } = await this.conversation.send(text, timeLimit(this.host.seconds, signal));
    this.sending = false;
    return { done: reason === "done", undelivered: this.unsteer() };
  }

  /** Hands text to the running request. False when there is none. */
  steer(text: string): boolean {
    if (!this.sending) return false;
    this.steering.push(text);
    this.conversation.queue(text);
    return true;
  }

  unsteer(): string[] {
    this.steering = [];
    return this.current?.unqueue() ?? [];
  }

  togglePlan(): void {
    const { mode } = this.conversation;
    if (mode !== "plan") this.modeBeforePlan = mode;
    this.conversation.setMode(mode === "plan" ? this.modeBeforePlan : "plan");
  }

  private adopt(conversation: Conversation, announce: boolean): void {
    const { display } = this;
    const { id, past, folder } = conversation;
    this.current = conversation;
    this.used = past.length > 0;
    this.unsubscribe = conversation.subscribe((event) => this.observe(event));
    display.activity.reset();
    display.footer.follow(conversation);
    display.transcript.replay(id, past);
    if (this.used) display.say(note(`Resumed ${id} in ${shortPath(folder)}.`));
    else if (announce) display.say(note(`A new conversation in ${shortPath(folder)}.`));
    this.warm();
  }

  private observe(event: AgentEvent): void {
    if (event.type === "assistant") this.lastReply = event.text;
    if (event.type === "user") this.steering = this.steering.filter((text) => !event.text.includes(text));
    this.display.observe(event);
  }
}
