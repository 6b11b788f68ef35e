import { html } from "hono/html";
import { formatSeconds, plural, printable } from "../../base/text.ts";
import { chosenAttempt, type Report, reportOf } from "../../runs/results.ts";
import { routeStats } from "../../runs/stats.ts";
import type { ListedRun } from "../../runs/store.ts";
import { type Attempt, type Evidence, FAILURES, type Line } from "../../runs/types.ts";
import { formatWhen, percent } from "../format.ts";
import { describeEvidence, describeFailures } from "../plain/runs.ts";
import {
  badge,
  block,
  empty,
  facts,
  grid,
  type Html,
  nameOf,
  type Page,
  pills,
  projectsOf,
  type View,
} from "./page.ts";

const PAGE_ROWS = 50;
const MOST_DIFF_LINES = 3000;
const LONGEST_DIFF_LINE = 1000;
const MOST_STEPS = 200;

export function runsGrid(runs: readonly ListedRun[], { link }: View): Html {
  if (runs.length === 0) return empty("No runs yet. In a repository, run", 'satyrn run "a task" --verify COMMAND');
  const rows = runs.map(({ id, title, status, project, route, seconds, created }) => [
    html`<a id="run-${id}" href="${link(`/runs/${id}`)}">${printable(title)}</a>`,
    ...[badge(status), nameOf(project), route, status === "running" ? "" : formatSeconds(seconds), formatWhen(created)],
  ]);
  return grid(["Task", "Status", "Project", "Route", "Time", "Started"], rows);
}

function statsGrid({ runs }: View, project: string | undefined): Html | undefined {
  const rows = routeStats(runs, project).map((row) => [
    row.route,
    `${row.agent} on ${row.model || "no model"}`,
    html`<span class="rate"><span class="track" aria-hidden="true"><i class="passed" style="width:${percent(row.passRate)}"></i></span>${row.passed} of ${row.attempts}</span>`,
    formatSeconds(row.meanSeconds),
    html`<span class="wraps">${describeFailures(row) || "none"}</span>`,
  ]);
  return rows.length > 0
    ? html`<h2>Routes</h2>${grid(["Route", "Agent", "Attempts passed", "Mean time", "Failures"], rows)}`
    : undefined;
}

export function runsPage(view: View, project: string | undefined, page: number): Page {
  const found = view.runs.list({ project, limit: PAGE_ROWS + 1, offset: (page - 1) * PAGE_ROWS });
  const to = (where: string | undefined, at = 1) =>
    view.link("/runs", { ...(where && { project: where }), page: String(at) });
  const choices = [undefined, ...projectsOf(view)].map((other) => ({
    name: other ? nameOf(other) : "All",
    href: to(other),
    current: other === project,
  }));
  const turns = [
    ...(page > 1 ? [{ name: "Newer", href: to(project, page - 1), current: false }] : []),
    ...(found.length > PAGE_ROWS ? [{ name: "Older", href: to(project, page + 1), current: false }] : []),
  ];
  const body = html`<div class="top"><h1>Runs</h1>${choices.length > 2 && pills("Projects", choices)}</div>
    ${statsGrid(view, project)}<h2>History</h2>${runsGrid(found.slice(0, PAGE_ROWS), view)}${turns.length > 0 && pills("Pages", turns)}`;
  return { title: "Runs", section: "Runs", body };
}

function diffBlock(diff: string): Html {
  const lines = diff.split("\n", MOST_DIFF_LINES + 1);
  let isHeader = false;
  const painted = lines.slice(0, MOST_DIFF_LINES).map((line) => {
    isHeader = line.startsWith("diff --git") || (isHeader && !line.startsWith("@@"));
    if (isHeader && /^(index|---|\+\+\+) /.test(line)) return "";
    const file = isHeader && / b\/(.*)$/.exec(line)?.[1];
    const kind = file
      ? "file"
      : isHeader
        ? "hunk"
        : ({ "+": "added", "-": "removed", "@": "hunk" }[line[0] ?? ""] ?? "same");
    return html`<span class="${kind}">${printable((file || line).slice(0, LONGEST_DIFF_LINE).replace(/\r$/, ""))}\n</span>`;
  });
  return html`<pre class="panel diff" tabindex="0">${painted}</pre>
    ${lines.length > MOST_DIFF_LINES && empty("The rest is too long for a page. See it with", "satyrn runs show RUN --diff")}`;
}

function finding(item: Evidence): Html {
  return html`<li class="${item.passed ? "good" : "bad"}"><div><span>${printable(describeEvidence(item))}</span></div>${block(item.output)}</li>`;
}

function step({ kind, title, text }: Line, id: string): Html {
  if (kind === "request" || kind === "reply")
    return html`<li><div><small>${title}</small></div><p class="prose">${printable(text)}</p></li>`;
  const name = html`<code>${printable(title)}</code>`;
  return html`<li class="${kind === "failure" ? "bad" : "plain"}">${text.trim() ? html`<details id="${id}"><summary id="${id}-title">${name}</summary>${block(text)}</details>` : name}</li>`;
}

/** The evidence, diff and transcript of one attempt. */
export function attemptDetail(report: Report, number: number | undefined, { runs }: View): Html | undefined {
  const attempt = chosenAttempt(report.attempts, number);
  if (!attempt) return undefined;
  const { evidence, reason, changes } = attempt;
  const lines = runs.transcript(attempt);
  const skipped = Math.max(0, lines.length - MOST_STEPS);
  return html`${evidence.length > 0 ? html`<h2>Evidence</h2><ul class="panel steps">${evidence.map(finding)}</ul>` : reason && html`<p class="problem">${printable(reason)}</p>`}
    ${report.diff && html`<h2>Diff <small>${plural(changes.length, "file")}</small></h2>${diffBlock(report.diff)}`}
    ${
      lines.length > 0 &&
      html`<h2>Transcript <small>${skipped > 0 && `the last ${MOST_STEPS} steps`}</small></h2>
    <ol class="panel steps">${lines.slice(skipped).map((line, at) => step(line, `step-${attempt.run}-${attempt.number}-${skipped + at}`))}</ol>`
    }`;
}

function attemptRow(
  { run, number, route, agent, model, outcome, seconds }: Attempt,
  shown: Attempt | undefined,
  { link }: View,
) {
  const href = link(`/runs/${run}`, { attempt: String(number) });
  const words = outcome in FAILURES ? FAILURES[outcome as keyof typeof FAILURES] : outcome;
  return [
    html`<a href="${href}" aria-current="${number === shown?.number}">Attempt ${number}</a>`,
    badge(outcome, words),
    route,
    `${agent} on ${model || "no model"}`,
    seconds > 0 && formatSeconds(seconds),
  ];
}

export async function runPage(view: View, id: string, number: number | undefined): Promise<Page> {
  const run = await reportOf(view.runs, id, number);
  const shown = chosenAttempt(run.attempts, number);
  const body = html`<p class="remark"><a href="${view.link("/runs", { project: run.project })}">${nameOf(run.project)}</a> / run ${run.id}</p>
    <h1>${printable(run.title)} ${badge(run.status)}</h1>
    <div class="panel">${facts({
      Started: formatWhen(run.created),
      Time: run.status !== "running" && formatSeconds(run.seconds),
      Task: run.task && html`<a href="${view.link(`/tasks/${run.task}`)}">task ${run.task}</a>`,
      "Built on": html`<code>${run.base.slice(0, 8)}</code>`,
      Branch: run.branch && html`<code>${run.branch}</code>`,
      "To take it": run.status === "passed" && html`<code>satyrn runs apply ${run.id}</code>`,
    })}</div>
    <h2>Attempts</h2>${grid(
      ["Attempt", "Outcome", "Route", "Agent", "Time"],
      run.attempts.map((attempt) => attemptRow(attempt, shown, view)),
    )}
    ${attemptDetail(run, number, view)}`;
  return { title: run.title, section: "Runs", body };
}
