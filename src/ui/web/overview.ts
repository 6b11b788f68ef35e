import { html } from "hono/html";
import { formatBytes, plural, printable } from "../../base/text.ts";
import { cardsOf, type Standing } from "../../board/tasks.ts";
import { GIB, type Machine } from "../../machine/types.ts";
import { thisMachine } from "../../runtime/models/here.ts";
import { installedModels } from "../../runtime/models/store.ts";
import { defaultModel } from "../../runtime/models/window.ts";
import { installedOllama } from "../../runtime/ollama.ts";
import { loadedModels, runningServer } from "../../runtime/server.ts";
import { workflowFor } from "./board.ts";
import { badge, facts, grid, type Html, nameOf, type Page, projectsOf, type View } from "./page.ts";
import { runsGrid } from "./runs.ts";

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
