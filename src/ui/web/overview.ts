import { html } from "hono/html";
import { formatBytes, plural, printable } from "../../base/text.ts";
import { benchCharts } from "../../bench/report/html.ts";
import { remarksOn } from "../../bench/report/tables.ts";
import { score } from "../../bench/score.ts";
import { type Bench, storedBenches } from "../../bench/store.ts";
import { cardsOf, type Standing } from "../../board/tasks.ts";
import { GIB, type Machine } from "../../machine/types.ts";
import { thisMachine } from "../../runtime/models/here.ts";
import { installedModels } from "../../runtime/models/store.ts";
import { defaultModel } from "../../runtime/models/window.ts";
import { installedOllama } from "../../runtime/ollama.ts";
import { loadedModels, runningServer } from "../../runtime/server.ts";
import { workflowFor } from "./board.ts";
import { badge, empty, facts, grid, type Html, nameOf, type Page, pills, projectsOf, type View } from "./page.ts";
import { runsGrid } from "./runs.ts";

const MOST_BENCHES = 8;
const SHOWN: Partial<Record<Standing, string>> = {
  working: "working",
  waiting: "waiting for you",
  held: "held",
  queued: "queued",
  finished: "finished",
};

/** The probes are slow, and the hardware stays the same. */
let machine: Promise<Machine> | undefined;

async function tiles(): Promise<Html> {
  machine ??= thisMachine();
  const [{ cpu, cores, ramBytes, gpus }, server] = await Promise.all([machine, runningServer()]);
  const loaded = server ? await loadedModels(server.url).catch(() => []) : [];
  const [chosen, version] = [defaultModel(), server?.version ?? installedOllama()?.version];
  const models = installedModels().map(
    ({ name, bytes }) =>
      html`<li><span>${printable(name)} ${name === chosen?.name && badge("default")} ${loaded.some((one) => one.name === name) && badge("loaded")}</span><small>${formatBytes(bytes)}</small></li>`,
  );
  const hardware = {
    Cores: cores,
    Memory: `${Math.round(ramBytes / GIB)} GB`,
    GPU: gpus.map(({ name }) => name).join(", ") || "none",
  };
  return html`<div class="tiles">
    <section class="panel"><h2 class="minor">Machine</h2><p class="lead">${cpu}</p>${facts(hardware)}</section>
    <section class="panel"><h2 class="minor">Server</h2><p class="lead">${version ? `Ollama ${version}` : "Not installed"} ${version && badge(server ? "running" : "stopped")}</p>
      ${facts({ Address: server?.url, Window: chosen?.context, Next: !server && html`<code>satyrn ${version ? "start" : "setup"}</code>` })}</section>
    <section class="panel"><h2 class="minor">Models</h2>${models.length > 0 ? html`<ul class="models">${models}</ul>` : html`<p class="lead">None installed</p>`}</section>
  </div>`;
}

function projectRow(project: string, runs: number, view: View): unknown[] {
  const cards = cardsOf(view.board, view.runs, project, workflowFor(project, view).workflow);
  const counts = Object.entries(SHOWN).flatMap(([standing, words]) => {
    const count = cards.filter((card) => card.standing === standing).length;
    return count > 0 ? html`${badge(standing, `${count} ${words}`)} ` : [];
  });
  return [
    html`<a href="${view.link("/board", { project })}">${nameOf(project)}</a> <small>${printable(project)}</small>`,
    counts.length > 0 ? counts : "none",
    html`<a href="${view.link("/runs", { project })}">${plural(runs, "run")}</a>`,
  ];
}

export async function overviewPage(view: View): Promise<Page> {
  const counts = view.runs.counts();
  const projects = projectsOf(view).map((project) => projectRow(project, counts.get(project) ?? 0, view));
  const body = html`<h1>Overview</h1>${await tiles()}
    ${projects.length > 0 && html`<h2>Projects</h2>${grid(["Project", "Tasks", "Runs"], projects)}`}
    <h2>Latest runs</h2>${runsGrid(view.runs.list({ limit: 8 }), view)}`;
  return { title: "Overview", section: "Overview", body };
}

export function benchPage({ link }: View, id: string | undefined): Page {
  const benches: Bench[] = [];
  for (const stored of storedBenches()) if (stored.results.length > 0 && benches.push(stored) === MOST_BENCHES) break;
  const bench = benches.find((one) => one.id === id) ?? benches[0];
  if (!bench)
    return {
      title: "Bench",
      section: "Bench",
      body: html`<h1>Bench</h1>${empty("Nothing has been measured yet. Run", "satyrn bench")}`,
    };
  const scored = score(bench.results);
  const choices = benches.map((one) => ({
    name: `${one.plan.suite}, ${one.id.slice(0, 10)}`,
    href: link("/bench", { id: one.id }),
    current: one === bench,
  }));
  const body = html`<div class="top"><h1>Bench</h1>${pills("Benches", choices)}</div>
    ${remarksOn(bench, scored).map((remark) => html`<p class="remark">${remark}</p>`)}
    <div class="panel charts">${benchCharts(scored)}</div>`;
  return { title: "Bench", section: "Bench", body };
}
