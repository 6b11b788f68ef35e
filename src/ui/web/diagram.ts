import { html, raw } from "hono/html";
import { printable } from "../../base/text.ts";
import { gatesOf, onward, type Workflow } from "../../board/workflow.ts";
import type { Html } from "./page.ts";

const LONGEST_LABEL = 32;
const drawn = new Map<string, string>();

/** Graphviz reads backslashes and entities in a label. */
function label(text: string): string {
  const letters = [...printable(text).replace(/\s+/g, " ")];
  const short = letters.length > LONGEST_LABEL ? `${letters.slice(0, LONGEST_LABEL).join("")}…` : letters.join("");
  return short.replaceAll("&", "&amp;").replaceAll("\\", "\\\\");
}

/** Drawn from what was understood of the file and not from the file, which could hold links and images. */
export async function drawWorkflow(workflow: Workflow): Promise<Html> {
  const { states, edges, work } = workflow;
  const id = (state: string) => `s${states.indexOf(state)}`;
  const graph = {
    graphAttributes: { rankdir: "LR", bgcolor: "transparent", ranksep: 0.6, pad: 0.1 },
    nodeAttributes: {
      shape: "box",
      style: "rounded",
      fontname: "Helvetica",
      fontsize: 11,
      margin: "0.25,0.08",
      height: 0.42,
    },
    edgeAttributes: { fontname: "Helvetica", fontsize: 9.5, arrowsize: 0.7 },
    nodes: states.map((state) => ({
      name: id(state),
      attributes: { label: label(state), class: state === work ? "work" : onward(workflow, state) ? "state" : "end" },
    })),
    edges: edges.map((edge) => ({
      tail: id(edge.from),
      head: id(edge.to),
      attributes: {
        label: gatesOf(edge).map(label).join("\\n"),
        style: edge.back ? "dashed" : "solid",
        weight: edge.back ? 0 : 10,
      },
    })),
  };
  const key = JSON.stringify(graph);
  if (!drawn.has(key)) {
    const svg = (await (await import("@viz-js/viz")).instance()).renderString(graph, { format: "svg_inline" });
    drawn.set(key, svg.replace(/<title>.*?<\/title>/g, ""));
  }
  const words = edges.map((edge) => [`${edge.from} to ${edge.to}`, ...gatesOf(edge)].join(", gate: ")).join(". ");
  return html`<div class="panel flow" tabindex="0" role="img" aria-label="The workflow. ${words}">${raw(drawn.get(key))}</div>`;
}
