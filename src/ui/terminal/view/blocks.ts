import kleur from "kleur";
import type { EndReason, LoggedEvent, PlanStep, ResultEvent } from "../../../agent/events.ts";
import { messageOf, SatyrnError } from "../../../base/errors.ts";
import { formatSeconds, plural } from "../../../base/text.ts";
import type { Block } from "../screen.ts";
import { diffSize, drawDiff, hunkRows } from "./diff.ts";
import { markdown } from "./markdown.ts";
import { clean, clip, dotted, formatCount, hang, more, oneLine, outputLines, type Paint } from "./text.ts";

type ToolResult = Extract<LoggedEvent, { type: "tool_result" }>;

/** How many lines of each kind show while folded. */
const FOLDED = { request: 12, diff: 24, output: 4, ownOutput: 60 };
/** While folded, a longer line, such as minified code, is cut. */
const LONGEST_LINE = 600;

/** Stands in a tool's place when the person ran the command. */
export const OWN_COMMAND = "!";

const shortened = (line: string) => (line.length > LONGEST_LINE ? `${line.slice(0, LONGEST_LINE)}…` : line);

const ENDINGS: Record<EndReason, string> = {
  done: "Done in",
  interrupted: "Interrupted after",
  timeout: "Reached the time limit after",
  limit: "Reached the step limit after",
  loop: "Stopped going in circles after",
  error: "Failed after",
};

export const indent = (line: string) => (line ? `  ${line}` : "");

export function spaced(block: Block): Block {
  return (width, expanded) => ["", ...block(width, expanded)];
}

export function prose(text: string): Block {
  return (width) => markdown(text, width - 2).map(indent);
}

export function note(text: string, paint: Paint = kleur.dim): Block {
  return (width) => hang("  ", paint(clean(text)), width);
}

export function failure(message: string, hint?: string): Block {
  return (width) => [
    ...hang(kleur.red("✗ "), kleur.red(clean(message)), width),
    ...(hint ? hang("  ", clean(hint), width) : []),
  ];
}

export function thrown(error: unknown): Block {
  return failure(messageOf(error), error instanceof SatyrnError ? error.hint : undefined);
}

/** Names and values in two columns. */
export function pairs(rows: readonly (readonly [string, string])[]): Block {
  const column = Math.max(...rows.map(([name]) => name.length)) + 2;
  return (width) => rows.flatMap(([name, value]) => hang(`  ${kleur.cyan(name.padEnd(column))}`, clean(value), width));
}

export function request(text: string, attached: readonly string[] = []): Block {
  return (width, expanded) => {
    const lines = clean(text).split("\n");
    const shown = expanded ? lines : lines.slice(0, FOLDED.request).map(shortened);
    return [
      ...hang(kleur.cyan().bold("› "), kleur.bold(shown.join("\n")), width),
      ...(shown.length < lines.length ? [indent(more(lines.length - shown.length))] : []),
      ...(attached.length > 0 ? note(`with ${attached.join(", ")}`)(width, expanded) : []),
    ];
  };
}

export function thinking(text: string): Block {
  return (width, expanded) =>
    expanded
      ? hang(kleur.dim("∴ "), kleur.dim().italic(clean(text.trim())), width)
      : [kleur.dim(`∴ Thought for ${plural(text.trim().split(/\s+/).length, "word")} (Ctrl+O)`)];
}

export function callLine(mark: string, name: string, summary: string, tail: string, width: number): string {
  const head = `${mark} ${kleur.bold(oneLine(name))} ${oneLine(summary)}`;
  return tail ? `${clip(head, width - clean(tail).length - 2)}  ${tail}` : clip(head, width);
}

export function outputLine(line: string): string {
  return kleur.dim(`  │ ${line}`);
}

const showsOutput = ({ name, failed }: ToolResult) => failed || name === "bash";

export const isOneLine = (result: ToolResult) => !result.diff && !showsOutput(result);

/** One line a call, and below it the diff, or the end of a command's output. `own` marks the person's command. */
export function toolCall(result: ToolResult, own: boolean): Block {
  const isCommand = result.name === "bash" || result.name === "check";
  return (width, expanded) => {
    const rows = hunkRows(result.diff ?? "");
    const mark = result.failed ? kleur.red("✗") : kleur.green("●");
    const time = result.ms >= 1000 ? kleur.dim(formatSeconds(result.ms / 1000)) : "";
    const head = callLine(
      mark,
      own ? OWN_COMMAND : result.name,
      result.summary,
      rows.length > 0 ? diffSize(rows) : time,
      width,
    );
    const shown = expanded ? rows : rows.slice(0, FOLDED.diff).map((row) => ({ ...row, text: shortened(row.text) }));
    const diff = drawDiff(shown, width - 2).map(indent);
    const output = outputLines(result.content);
    if (expanded) {
      const whole = clean(result.summary);
      const summary = clean(head).includes(whole) ? [] : hang("  ", whole, width);
      const content = output.flatMap((line) => hang(outputLine(""), kleur.dim(line), width, outputLine("")));
      return [head, ...summary, ...diff, ...content];
    }
    if (shown.length < rows.length) diff.push(indent(more(rows.length - shown.length)));
    if (!showsOutput(result)) return [head, ...diff];
    const kept = own ? FOLDED.ownOutput : FOLDED.output;
    const hidden = output.length > kept + 1 ? output.length - kept : 0;
    // A command ends with what matters, while a refusal or an error begins with it.
    const lines = isCommand
      ? [...(hidden ? [more(hidden)] : []), ...output.slice(hidden)]
      : [...output.slice(0, output.length - hidden), ...(hidden ? [more(hidden)] : [])];
    const wrapped = lines.flatMap((line) => hang(outputLine(""), kleur.dim(shortened(line)), width, outputLine("")));
    return [head, ...diff, ...wrapped];
  };
}

export function checklist(steps: readonly PlanStep[]): Block {
  const current = steps.findIndex((step) => !step.done);
  return (width) =>
    steps.map(({ text, done }, at) => {
      if (done) return clip(`  ${kleur.green("✓")} ${kleur.dim(oneLine(text))}`, width);
      return clip(at === current ? `  ${kleur.cyan("▸")} ${kleur.bold(oneLine(text))}` : `  ○ ${oneLine(text)}`, width);
    });
}

/** What really happened in a turn, and what it cost. `seconds` is unknown for a turn from an earlier run. */
export function ending(result: ResultEvent, seconds: number | undefined): Block {
  const { usage, timing, changed, checks, refused, error, reason } = result;
  const took = seconds ?? (timing.loadMs + timing.readMs + timing.writeMs) / 1000;
  const speed = timing.writeMs > 0 ? ` at ${((usage.written / timing.writeMs) * 1000).toFixed(1)} tok/s` : "";
  const cost = dotted(
    `${ENDINGS[reason]} ${formatSeconds(took)}`,
    changed.length === 0 && "no file changed",
    usage.read > 0 && `read ${formatCount(usage.read - usage.cached)} new`,
    usage.written > 0 && `wrote ${formatCount(usage.written)}${speed}`,
  );
  const parts = [
    ...(error ? [failure(error.message, error.hint)] : []),
    ...[...new Set(refused)].map((what) => note(`Refused: ${what}`, kleur.yellow)),
    ...checks.map(({ command, passed }) =>
      passed ? note(`Passed: ${command}`, kleur.green) : note(`Failed: ${command}`, kleur.red),
    ),
    ...(changed.length > 0 ? [note(dotted(`Changed ${someOf(changed)}`, "/undo restores"))] : []),
    note(cost, reason === "done" ? kleur.dim : kleur.yellow),
  ];
  return (width, expanded) => parts.flatMap((part) => part(width, expanded));
}

function someOf(paths: readonly string[]): string {
  return paths.length > 6 ? `${paths.slice(0, 5).join(", ")} and ${paths.length - 5} more` : paths.join(", ");
}
