import kleur from "kleur";
import type { AgentEvent, Phase } from "../../../agent/events.ts";
import type { Progress } from "../../../base/progress.ts";
import { formatBytes } from "../../../base/text.ts";
import { dotted, formatCount, oneLine, spread } from "./text.ts";

type PhaseEvent = Extract<AgentEvent, { type: "phase" }>;

const LABELS: Record<Exclude<Phase, "idle">, string> = {
  loading: "Loading the model",
  reading: "Reading",
  thinking: "Thinking",
  writing: "Writing",
  composing: "Composing a call",
  running: "Running",
  compacting: "Compacting",
};
const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
/** Slow on purpose: the model wants the same processor. */
const TICK_MS = 200;
const BAR_CELLS = 10;

function clock(seconds: number): string {
  const whole = Math.floor(seconds);
  return whole < 60 ? `${whole} s` : `${Math.floor(whole / 60)} min ${whole % 60} s`;
}

/** The line that says what is being waited for, since when, how fast it goes and how long is left. */
export class Activity {
  /** What the person started, and can cancel. */
  private job: string | undefined;
  private transfer: string | undefined;
  private phase: PhaseEvent | undefined;
  private since = 0;
  private written = { tokens: 0, first: 0, last: 0 };
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly redraw: () => void,
    private readonly now = () => performance.now(),
  ) {}

  setJob(label: string | undefined): void {
    this.job = label;
    if (!this.phase?.warming) this.enter(undefined);
  }

  reset(): void {
    this.enter(undefined);
  }

  observe(event: AgentEvent): void {
    if (event.type === "phase") this.enter(event.phase === "idle" ? undefined : event);
    if (event.type !== "delta" || !event.text) return;
    // Local servers send a token at a time; hosted ones send several, at about four characters each.
    const tokens = event.text.length <= 12 ? 1 : Math.round(event.text.length / 4);
    const last = this.now();
    this.written = {
      tokens: this.written.tokens + tokens,
      first: this.written.tokens ? this.written.first : last,
      last,
    };
  }

  bytes: Progress["bytes"] = (label, total) => ({
    update: (done) => {
      this.transfer = `${oneLine(label)} ${formatBytes(done)}${total ? ` of ${formatBytes(total)}` : ""}`;
    },
    end: () => {
      this.transfer = undefined;
    },
  });

  render(width: number): string {
    if (!this.phase && !this.job) return "";
    const elapsed = (this.now() - this.since) / 1000;
    const frame = SPINNER[Math.floor(this.now() / TICK_MS) % SPINNER.length] ?? "";
    const details = dotted(clock(elapsed), this.forecast(elapsed), this.speed());
    if (!this.job)
      return spread(kleur.dim(`${frame} ${dotted(this.label(), details)}`), kleur.dim("keep typing"), width);
    const line = `${kleur.cyan(frame)} ${this.label()}${kleur.dim(` · ${details}`)}`;
    return spread(line, kleur.dim("Esc cancels"), width);
  }

  private enter(phase: PhaseEvent | undefined): void {
    if (!phase || phase.phase !== this.phase?.phase || phase.phase === "reading") {
      this.since = this.now();
      this.written = { tokens: 0, first: 0, last: 0 };
    }
    this.phase = phase;
    clearInterval(this.timer);
    this.timer = phase || this.job ? setInterval(this.redraw, TICK_MS).unref() : undefined;
    this.redraw();
  }

  private label(): string {
    if (!this.phase || this.phase.phase === "idle") return this.transfer ?? this.job ?? "";
    const { phase, warming, tokens } = this.phase;
    if (phase !== "reading") return LABELS[phase];
    return `${warming ? "Reading ahead" : "Reading"}${tokens ? ` ${formatCount(tokens)} tokens` : ""}`;
  }

  private forecast(elapsed: number): string | undefined {
    const expected = this.phase?.seconds ?? 0;
    if (expected < 2) return undefined;
    if (elapsed >= expected) return elapsed < expected * 1.2 + 2 ? "nearly done" : `expected ${clock(expected)}`;
    const full = Math.round((elapsed / expected) * BAR_CELLS);
    return `${"━".repeat(full)}${"┄".repeat(BAR_CELLS - full)} ~${clock(Math.ceil(expected - elapsed))} left`;
  }

  private speed(): string | undefined {
    const { tokens, first, last } = this.written;
    if (tokens < 2 || last - first < 200) return undefined;
    return dotted(`${formatCount(tokens)} tokens`, `${(((tokens - 1) / (last - first)) * 1000).toFixed(1)} tok/s`);
  }
}
