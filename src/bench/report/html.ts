import { html, raw } from "hono/html";
import { readText } from "../../base/files.ts";
import { configPath } from "../../config/paths.ts";
import { type Row, resultsOf, type Score } from "../score.ts";
import type { Bench } from "../store.ts";
import { remarksOn, seconds, type Table, tablesOf } from "./tables.ts";

interface Bar {
  parts: { kind: string; value: number }[];
  /** A range drawn over the bar. */
  whisker?: [number, number];
  label: string;
}

const PHASES = ["load", "read", "write", "other"] as const;

function nameOf(row: Row, score: Score): string {
  return score.rows.every(({ model }) => model === row.model) ? row.agent : `${row.agent} on ${row.model}`;
}

function chart(
  title: string,
  score: Score,
  barOf: (row: Row) => Bar,
  { full = 0, legend = [] as readonly string[] } = {},
) {
  const bars = score.rows.map((row) => ({ name: nameOf(row, score), ...barOf(row) }));
  const scale = Math.max(full, ...bars.map(({ parts }) => parts.reduce((sum, { value }) => sum + value, 0))) || 1;
  const width = (value: number) => `${((value / scale) * 100).toFixed(2)}%`;
  const lines = bars.map(({ name, parts, whisker, label }) => {
    const fills = parts.map(({ kind, value }) => html`<i class="${kind}" style="width:${width(value)}"></i>`);
    const range = whisker && html`<b style="left:${width(whisker[0])};width:${width(whisker[1] - whisker[0])}"></b>`;
    return html`<span>${name}</span><span class="track" aria-hidden="true">${fills}${range}</span><span>${label}</span>`;
  });
  const keys = legend.map((kind) => html`<span><i class="${kind}"></i>${kind}</span>`);
  return html`<figure><figcaption>${title}</figcaption><div class="bars">${lines}</div><p class="legend">${keys}</p></figure>`;
}

function timeBar(row: Row): Bar {
  const model = [row.loadSeconds, row.readSeconds, row.writeSeconds];
  const spent = [...model, Math.max(0, row.seconds - row.loadSeconds - row.readSeconds - row.writeSeconds)];
  const parts = PHASES.map((kind, at) => ({ kind, value: (spent[at] ?? 0) / row.runs }));
  return { parts, label: `${seconds(row.seconds / row.runs)} s` };
}

/** The charts alone, for a page that has the styles of config/bench.css. */
export function benchCharts(score: Score) {
  const solved = ({ secondsPerSolved }: Row): Bar => ({
    parts: [{ kind: "read", value: secondsPerSolved ?? 0 }],
    label: secondsPerSolved === null ? "none solved" : `${seconds(secondsPerSolved)} s`,
  });
  const passes = ({ passed, runs, interval }: Row): Bar => ({
    parts: [{ kind: "passed", value: passed / runs }],
    whisker: interval,
    label: `${passed} of ${runs}`,
  });
  return html`${chart("Seconds per solved task (less is better)", score, solved)}
    ${chart("Runs passed, with the 95% interval", score, passes, { full: 1 })}
    ${chart("Where an average run's time goes", score, timeBar, { legend: PHASES })}`;
}

function section(title: string, heading: readonly string[], rows: unknown[]) {
  const names = heading.map((name) => html`<th scope="col">${name}</th>`);
  return html`<h2>${title}</h2><div class="scroll"><table><tr>${names}</tr>${rows}</table></div>`;
}

function tableSection({ title, heading, rows }: Table) {
  const lines = rows.map((cells) => html`<tr>${cells.map((cell) => html`<td>${cell}</td>`)}</tr>`);
  return section(title, heading, lines);
}

function taskSection({ results }: Bench, score: Score) {
  const cell = (row: Row, task: string) => {
    const runs = resultsOf(results, row).filter((result) => result.task === task);
    const marks = runs.map((run) => {
      const word = run.passed ? "pass" : run.timedOut ? "time limit" : "fail";
      return html`<div class="${run.passed ? "pass" : "fail"}">${word}, ${seconds(run.seconds)} s</div>`;
    });
    return html`<td>${marks}</td>`;
  };
  const tasks = [...new Set(results.map((result) => result.task))];
  const lines = tasks.map((task) => html`<tr><td>${task}</td>${score.rows.map((row) => cell(row, task))}</tr>`);
  return section("Each task", ["task", ...score.rows.map((row) => nameOf(row, score))], lines);
}

/** One page, with no script and no outside asset. */
export function htmlReport(bench: Bench, score: Score): string {
  return html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>satyrn bench</title>
<style>${raw(readText(configPath("bench.css")))}</style>
<main>
<h1>satyrn bench</h1>
${remarksOn(bench, score).map((remark) => html`<p class="remark">${remark}</p>`)}
${benchCharts(score)}
${tablesOf(score).map(tableSection)}
${taskSection(bench, score)}
</main>
</html>
`.toString();
}
