import { isKeyRelease, matchesKey } from "@earendil-works/pi-tui";
import kleur from "kleur";
import { version } from "../../../package.json";
import { allCommands, findCommand, parseCommand, runsAtOnce } from "./commands/table.ts";
import type { CommandContext } from "./commands/types.ts";
import { Display } from "./display.ts";
import type { Host } from "./host.ts";
import { safeInput } from "./input/prompt.ts";
import { earlierRequests } from "./input/recall.ts";
import { type Job, Jobs } from "./jobs.ts";
import { Session } from "./session.ts";
import { request, thrown } from "./view/blocks.ts";
import { loadHighlighter } from "./view/markdown.ts";
import { shortPath } from "./view/text.ts";

const MOST_COMPLETED_FILES = 100_000;
const EXIT_HINT = "Press Ctrl+C again to leave.";

/** Joins keys, jobs, the conversation and the screen. */
export class App {
  readonly display: Display;
  readonly session: Session;
  readonly jobs: Jobs;

  constructor(
    host: Host,
    private readonly folder: string,
    /** Ends the program, as a failure when given an error. */
    private readonly leave: (error?: unknown) => void,
  ) {
    const workingFolder = () => this.session.current?.folder ?? folder;
    this.display = new Display({
      state: () => ({ mode: this.session.current?.mode, busy: this.jobs.busy, queued: this.queued() }),
      commands: () => allCommands(this.session.current),
      files: async () =>
        (await import("../../workspace/search.ts")).listFiles(workingFolder(), { limit: MOST_COMPLETED_FILES }),
      earlier: () => earlierRequests(folder),
      onSubmit: (text) => this.submit(text),
      onPause: (draft) => this.readAhead(draft),
      onCancel: () => void this.jobs.cancel(),
    });
    this.session = new Session(host, this.display);
    this.jobs = new Jobs({
      changed: (job) => this.display.activity.setJob(job?.label),
      failed: (error) => this.display.say(thrown(error)),
      returned: (typed) => this.display.prompt.restore(typed),
    });
  }

  /** Draws the editor first. What is sent before the conversation has opened waits for it. */
  start(resume: string | undefined): void {
    const { display, session, folder } = this;
    display.say(() => [`${kleur.bold("satyrn")} ${kleur.dim(`${version} · ${shortPath(folder)}`)}`]);
    display.screen.start((data) => this.press(safeInput(data)));
    const open = async (signal: AbortSignal) => {
      await session.askTrust(folder, signal);
      // There is no conversation to go back to, so Escape does not cancel this one.
      await Promise.all([session.open(folder, resume, new AbortController().signal), loadHighlighter()]);
      this.readAhead(display.prompt.text);
    };
    const fail = (error: unknown) => {
      this.jobs.takeBack();
      this.leave(error);
    };
    this.jobs.add({ label: "Starting", run: (signal) => open(signal).catch(fail) });
  }

  private queued(): string[] {
    return [...this.session.steering, ...this.jobs.queued];
  }

  private readAhead(draft: string): void {
    const idle = !this.jobs.busy && /^[^/!]/.test(draft);
    if (idle) this.session.warm(draft);
  }

  private press(data: string): void {
    if (isKeyRelease(data)) return;
    const { display } = this;
    const { screen, prompt, dialogs, hint } = display;
    display.hint = undefined;
    display.redraw();
    if (matchesKey(data, "ctrl+o")) screen.toggleDetails(display.transcript.lastRequest);
    else if (matchesKey(data, "ctrl+l")) screen.repaint();
    else if (matchesKey(data, "ctrl+z")) this.suspend();
    else if (dialogs.current) dialogs.current.handleInput(data);
    else if (matchesKey(data, "ctrl+c")) this.interrupt(hint === EXIT_HINT);
    else if (matchesKey(data, "shift+tab")) this.togglePlan();
    else if (prompt.completing) prompt.handleInput(data);
    else if (matchesKey(data, "escape")) void this.jobs.cancel();
    else if (matchesKey(data, "ctrl+d") && !prompt.text) this.leave();
    else if (matchesKey(data, "up") && !prompt.text && this.queued().length > 0) this.editQueued();
    else prompt.handleInput(data);
  }

  private interrupt(again: boolean): void {
    if (again) this.leave();
    else if (this.jobs.busy) void this.jobs.cancel();
    else this.display.prompt.clear();
    this.display.hint = EXIT_HINT;
  }

  /** Pressed before the conversation has opened, it still comes before the request that is typed next. */
  private togglePlan(): void {
    if (this.session.current) this.session.togglePlan();
    else this.jobs.add({ label: "Starting", run: async () => this.session.togglePlan() });
  }

  private suspend(): void {
    if (process.platform === "win32") return;
    // The signal stops this process before `kill` returns, and it goes on from here after `fg`.
    void this.display.screen.lend(async () => process.kill(0, "SIGTSTP"));
  }

  private editQueued(): void {
    this.jobs.takeBack();
    this.display.prompt.restore(this.session.unsteer());
  }

  private submit(typed: string): void {
    const { display, session, jobs } = this;
    const called = parseCommand(typed);
    if (typed.startsWith("!") && typed.length > 1) {
      jobs.add({ label: "Running", typed, run: (signal) => session.conversation.shell(typed.slice(1).trim(), signal) });
    } else if (called) {
      const context: CommandContext = { display, session, leave: () => this.leave() };
      const run = async (signal: AbortSignal) => {
        display.say(request(typed));
        await findCommand(called.name, session.current).run(context, called.argument, signal);
      };
      if (runsAtOnce(called.name, session.current))
        run(new AbortController().signal).catch((e) => display.say(thrown(e)));
      else jobs.add({ label: `/${called.name}`, typed, run });
    } else if (jobs.queued.length > 0 || !session.steer(typed)) jobs.add(this.turn(typed));
  }

  private turn(typed: string): Job {
    const run = async (signal: AbortSignal) => {
      const { done, undelivered } = await this.session.send(typed, signal);
      if (!done) {
        this.jobs.takeBack();
        this.display.prompt.restore(undelivered);
      } else if (undelivered.length > 0) this.jobs.addNext(this.turn(undelivered.join("\n\n")));
    };
    return { label: "Preparing", typed, run };
  }
}
