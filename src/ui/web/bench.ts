import { html } from "hono/html";
import { benchCharts } from "../../bench/report/html.ts";
import { remarksOn } from "../../bench/report/tables.ts";
import { score } from "../../bench/score.ts";
import { type Bench, storedBenches } from "../../bench/store.ts";
import { empty, type Page, pills, type View } from "./page.ts";

const MOST_BENCHES = 8;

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
