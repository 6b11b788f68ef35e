// Runs and tasks as the terminal shows them.

import kleur from "kleur";
import { formatSeconds, plural, printable } from "../base/text.ts";
import type { Entry } from "../board/store.ts";
import { type Card, describeStanding, isRoutine, type TaskReport } from "../board/tasks.ts";
import type { Report } from "../runs/results.ts";
import { ENOUGH, type Estimate, type RouteStats } from "../runs/stats.ts";
import type { ListedRun } from "../runs/store.ts";
import type { Attempt, Line } from "../runs/types.ts";
import { formatWhen, percent } from "../ui/format.ts";
import { describeEvidence, describeFailures } from "../ui/plain/runs.ts";
import { table } from "./output.ts";

const indented = (text: string, by = 2) =>
  printable(text)
    .trimEnd()
    .replace(/^(?=.)/gm, " ".repeat(by));
const oneLine = (text: string) => printable(text).replace(/\s+/g, " ");
const joined = (parts: readonly unknown[], by = "\n") => parts.filter(Boolean).join(by);

function coloured(word: string): string {
  if (["passed", "applied", "finished"].includes(word)) return kleur.green(word);
  return ["failed", "held"].includes(word) ? kleur.red(word) : word;
}

function attemptText({ number, route, agent, model, outcome, seconds, reason, evidence, changes }: Attempt): string {
  const who = joined([agent, model], " on ");
  return joined([
    `${kleur.bold(`Attempt ${number}`)}: ${coloured(outcome)}, ${oneLine(`${who} (route ${route})`)}, ${formatSeconds(seconds)}`,
    ...changes.slice(0, 20).map(({ path, kind }) => indented(`${kind} ${path}`)),
    changes.length > 20 && indented(`and ${changes.length - 20} more files`),
    evidence.length === 0 && indented(reason),
    ...evidence.map((item) =>
      joined([
        indented(describeEvidence(item)),
        (!item.passed || item.kind === "reviewer") && indented(item.output, 4),
      ]),
    ),
  ]);
}

function nextStep({ id, status, branch, commit, attempts }: Report): string | undefined {
  if (status === "passed") return `Branch: ${branch}\nTake it with: satyrn runs apply ${id}`;
  const hint =
    attempts.at(-1)?.outcome === "tests" && "If the task is meant to change tests, add --allow-test-changes.";
  return status === "failed" || status === "interrupted"
    ? joined([hint, commit && `Its changes are kept: satyrn runs show ${id} --diff`])
    : undefined;
}

export function runText(report: Report): string {
  const { id, status, title, seconds, attempts, diff } = report;
  const heading = `${kleur.bold(`Run ${id}`)} ${coloured(status)} in ${formatSeconds(seconds)}: ${oneLine(title)}`;
  return joined([heading, ...attempts.map(attemptText), diffText(diff), nextStep(report)], "\n\n");
}

const MOST_DIFF_LINES = 200;

function diffText(diff: string): string {
  const lines = diff ? printable(diff).split("\n") : [];
  const paint = (line: string) =>
    line.startsWith("+") ? kleur.green(line) : line.startsWith("-") ? kleur.red(line) : line;
  const more = lines.length - MOST_DIFF_LINES;
  return [
    ...lines.slice(0, MOST_DIFF_LINES).map(paint),
    ...(more > 0 ? [`[${plural(more, "more line")}: see them with runs show --diff]`] : []),
  ].join("\n");
}

export function transcriptText(lines: readonly Line[]): string {
  return lines.map(({ title, text }) => joined([kleur.bold(oneLine(title)), indented(text)])).join("\n\n");
}

export function runsTable(runs: readonly ListedRun[], withProject: boolean): string {
  const rows = runs.map(({ id, status, created, route, seconds, title, project }) => [
    ...[id, coloured(status), formatWhen(created), oneLine(route), formatSeconds(seconds), oneLine(title)],
    ...(withProject ? [oneLine(project)] : []),
  ]);
  return table(["run", "status", "started", "route", "time", "task", ...(withProject ? ["project"] : [])], rows);
}

export function statsTable(stats: readonly RouteStats[]): string {
  const rows = stats.map((row) => [
    ...[row.route, row.agent, row.model].map(oneLine),
    `${row.passed}/${row.attempts} (${percent(row.passRate)})`,
    formatSeconds(row.meanSeconds),
    describeFailures(row),
  ]);
  return table(["route", "agent", "model", "passed", "mean time", "failures"], rows);
}

export function estimatesTable(estimates: readonly Estimate[]): string {
  const rows = estimates.map(({ route, attempts, chance, seconds, fallbacks }) => {
    if (chance === null || seconds === null)
      return [oneLine(route), "?", "?", `too little history: ${attempts} of the ${ENOUGH} attempts needed`];
    const then = fallbacks.length > 0 ? `, then ${fallbacks.join(", ")}` : "";
    return [oneLine(route), percent(chance), formatSeconds(seconds), oneLine(plural(attempts, "attempt") + then)];
  });
  return table(["route", "chance", "time", "based on"], rows);
}

export function tasksTable(cards: readonly Card[]): string {
  const rows = cards.map((card) => [
    ...[String(card.id), oneLine(card.status), coloured(describeStanding(card)), card.priority],
    oneLine(card.parent === null ? card.title : `${card.title} (part of ${card.parent})`),
    card.branch ?? "",
  ]);
  return table(["task", "status", "standing", "priority", "title", "branch"], rows);
}

function entryText(entry: Entry): string {
  const { time, actor, text } = entry;
  const notes = isRoutine(entry) ? "" : entry.notes;
  return joined([`  ${kleur.dim(formatWhen(time))}  ${actor.padEnd(8)}  ${oneLine(text)}`, indented(notes, 6)]);
}

export function taskText(task: TaskReport): string {
  const section = (name: string, lines: readonly string[]) =>
    lines.length > 0 && `${kleur.bold(name)}\n${lines.join("\n")}`;
  const facts = [
    task.status,
    describeStanding(task),
    `${task.priority} priority`,
    task.route && `route ${task.route}`,
    task.parent && `part of ${task.parent}`,
  ];
  return joined(
    [
      joined([
        `${kleur.bold(`Task ${task.id}`)}: ${oneLine(task.title)}`,
        oneLine(joined(facts, ", ")),
        task.branch && `Branch: ${task.branch}`,
        task.apply && `Take it with: ${task.apply}`,
      ]),
      printable(task.description),
      section(
        "Acceptance criteria",
        task.criteria.map((criterion) => indented(`- ${criterion}`)),
      ),
      section(
        "Verifiers",
        task.verify.map((command) => indented(command)),
      ),
      task.parts.length > 0 && tasksTable(task.parts),
      section("Ledger", task.ledger.map(entryText)),
    ],
    "\n\n",
  );
}
