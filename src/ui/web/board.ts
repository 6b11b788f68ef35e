import { existsSync } from "node:fs";
import { html } from "hono/html";
import { messageOf, SatyrnError } from "../../base/errors.ts";
import { plural, printable } from "../../base/text.ts";
import type { Entry } from "../../board/store.ts";
import { type Card, cardsOf, describeStanding, isRoutine, reportOfTask } from "../../board/tasks.ts";
import { loadWorkflow, ownWorkflow, type Workflow } from "../../board/workflow.ts";
import { isTrusted } from "../../config/trust.ts";
import { reportOf } from "../../runs/results.ts";
import { formatWhen } from "../format.ts";
import { drawWorkflow } from "./diagram.ts";
import {
  badge,
  block,
  empty,
  facts,
  type Html,
  nameOf,
  type Page,
  pills,
  projectsOf,
  toneOf,
  type View,
} from "./page.ts";
import { attemptDetail, runsGrid } from "./runs.ts";

const MOST_CARDS = 100;

/** The project's workflow, or else the default one and why. */
export function workflowFor(project: string, { trusted }: View): { workflow: Workflow; problem?: string } {
  const counts = project === trusted || isTrusted(project);
  try {
    const isIgnored = !counts && existsSync(ownWorkflow(project));
    return {
      workflow: loadWorkflow(project, counts),
      problem: isIgnored ? "This project is not trusted, so its own workflow does not count." : undefined,
    };
  } catch (error) {
    if (!(error instanceof SatyrnError)) throw error;
    return { workflow: loadWorkflow(project, false), problem: messageOf(error) };
  }
}

function card(task: Card, { link }: View): Html {
  const { id, title, standing, priority, rejections, parent } = task;
  return html`<li><a class="card" id="task-${id}" href="${link(`/tasks/${id}`)}">
    <span>${printable(title)}</span>
    <small><span>#${id}${parent && ` in #${parent}`}</span>${badge(standing, describeStanding(task))}${priority !== "normal" && badge(priority)}${rejections > 0 && html`<span>${plural(rejections, "rejection")}</span>`}</small>
  </a></li>`;
}

function column(state: string, cards: readonly Card[], view: View): Html {
  const more = cards.length - MOST_CARDS;
  return html`<section class="column"><h2>${printable(state)} <small>${cards.length}</small></h2>
    <ul>${cards.slice(0, MOST_CARDS).map((task) => card(task, view))}</ul>${more > 0 && html`<p class="remark">and ${more} more</p>`}</section>`;
}

export async function boardPage(view: View, wanted: string | undefined): Promise<Page> {
  const projects = projectsOf(view);
  const project = projects.find((known) => known === wanted) ?? projects[0];
  const none = empty("No tasks yet. In a repository, run", 'satyrn task add "a task" --verify COMMAND');
  if (!project) return { title: "Board", section: "Board", body: html`<h1>Board</h1>${none}` };
  const { workflow, problem } = workflowFor(project, view);
  const cards = cardsOf(view.board, view.runs, project, workflow);
  const states = new Set([...workflow.states, ...cards.map(({ status }) => status)]);
  const choices = projects.map((other) => ({
    name: nameOf(other),
    href: view.link("/board", { project: other }),
    current: other === project,
  }));
  const body = html`<div class="top"><div><h1>${nameOf(project)}</h1><p class="remark">${printable(project)}</p></div>${projects.length > 1 && pills("Projects", choices)}</div>
    ${problem && html`<p class="problem">${printable(problem)}</p>`}
    ${await drawWorkflow(workflow)}
    <div class="columns">${[...states].map((state) =>
      column(
        state,
        cards.filter(({ status }) => status === state),
        view,
      ),
    )}</div>
    ${cards.length === 0 && none}`;
  return { title: nameOf(project), section: "Board", body };
}

function entry(one: Entry, { link }: View): Html {
  const { time, kind, actor, text, run } = one;
  const notes = isRoutine(one) ? "" : one.notes;
  const said = run ? html`<a href="${link(`/runs/${run}`)}">${printable(text)}</a>` : printable(text);
  return html`<li class="${toneOf(kind)}"><div><span>${said}</span><small>${actor} · <time datetime="${time}">${formatWhen(time)}</time></small></div>${block(notes)}</li>`;
}

export async function taskPage(view: View, id: number): Promise<Page> {
  const { board, runs, link } = view;
  const stored = board.get(id);
  const task = reportOfTask(board, runs, stored, workflowFor(stored.project, view).workflow);
  const latest = task.runs.at(-1);
  const items = (texts: readonly string[]) =>
    html`<ul class="plain">${texts.map((text) => html`<li>${printable(text)}</li>`)}</ul>`;
  const body = html`<p class="remark"><a href="${link("/board", { project: task.project })}">${nameOf(task.project)}</a> / task ${id}</p>
    <h1>${printable(task.title)} ${badge(task.standing, describeStanding(task))}</h1>
    <div class="panel">${facts({
      Status: printable(task.status),
      Priority: task.priority,
      Route: task.route,
      "Part of": task.parent && html`<a href="${link(`/tasks/${task.parent}`)}">task ${task.parent}</a>`,
      Rejections: task.rejections,
      Verifiers: task.verify.length > 0 && task.verify.map((command) => html`<code>${printable(command)}</code> `),
      Branch: task.branch && html`<code>${task.branch}</code>`,
      "To take it": task.apply && html`<code>${task.apply}</code>`,
    })}
    ${task.description && html`<p class="prose">${printable(task.description)}</p>`}
    ${task.criteria.length > 0 && html`<h2 class="minor">Acceptance criteria</h2>${items(task.criteria)}`}</div>
    ${task.parts.length > 0 && column("Parts", task.parts, view)}
    <h2>Ledger</h2><ol class="panel steps">${task.ledger.map((one) => entry(one, view))}</ol>
    ${latest && html`<h2>Runs</h2>${runsGrid(task.runs.toReversed(), view)}${attemptDetail(await reportOf(runs, latest.id), undefined, view)}`}`;
  return { title: task.title, section: "Board", body };
}
