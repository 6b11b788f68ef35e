import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { UsageError } from "../base/errors.ts";
import { readAuthored } from "../base/files.ts";
import { suggest } from "../base/text.ts";
import { configPath } from "../config/paths.ts";
import { readRubric } from "../runs/routes.ts";
import { type Attribute, type Dot, mistakeAt, parseDot } from "./dot.ts";

export interface Edge {
  from: string;
  to: string;
  /** It closes a loop, which is the way that a rejected task takes. */
  back: boolean;
  commands: string[];
  reviewer?: { file: string; rubric: string; model?: string };
  person: boolean;
}

export interface Workflow {
  path: string;
  states: string[];
  start: string;
  /** Where the agent works. */
  work: string;
  edges: Edge[];
  rejections: number;
}

const MOST_STATES = 100;
const MOST_CHARACTERS = 100_000;
const DEFAULT_REJECTIONS = 2;

/** Graphviz's own attributes are let through. Any other is refused, since a mistyped gate would be no gate. */
const DRAWING = (
  "label xlabel headlabel taillabel labelloc labeljust tooltip comment id class style shape color fillcolor bgcolor " +
  "fontcolor fontname fontsize penwidth width height margin pad size ratio rank rankdir ranksep nodesep splines " +
  "arrowhead arrowtail arrowsize dir weight minlen constraint peripheries compound concentrate layout group " +
  "headport tailport lhead ltail fixedsize newrank ordering overlap dpi"
).split(" ");

/** "In Progress", "in-progress" and "in_progress" are one state to a person. */
const keyOf = (state: string) =>
  state
    .normalize()
    .toLowerCase()
    .replace(/[\s_-]+/g, " ")
    .trim();

class Reader {
  constructor(
    private readonly path: string,
    private readonly dot: Dot,
  ) {}

  private known(attributes: readonly Attribute[], names: readonly string[]): readonly Attribute[] {
    const odd = attributes.find(({ name }) => !names.includes(name) && !DRAWING.includes(name));
    if (odd) throw mistakeAt(this.path, odd.line, `"${odd.name}" means nothing here.`, suggest(odd.name, names));
    const empty = attributes.find(({ name, value }) => names.includes(name) && !value.trim());
    if (empty) throw mistakeAt(this.path, empty.line, `${empty.name} is empty.`, "Give it a value, or remove it.");
    return attributes;
  }

  private isSet(attributes: readonly Attribute[], name: string): boolean {
    const { value = "false", line = 1 } = attributes.findLast((attribute) => attribute.name === name) ?? {};
    if (!/^(true|yes|false|no)$/i.test(value))
      throw mistakeAt(this.path, line, `${name} cannot be "${value}".`, "Write true or false.");
    return /^(true|yes)$/i.test(value);
  }

  private reviewer(attributes: readonly Attribute[]): Edge["reviewer"] {
    const [given, second] = attributes.filter(({ name }) => name === "reviewer");
    const model = attributes.findLast(({ name }) => name === "model");
    if (second)
      throw mistakeAt(this.path, second.line, "An edge has one reviewer.", "For a vote, give the route reviewers.");
    if (model && !given)
      throw mistakeAt(this.path, model.line, "There is a model, and no reviewer.", 'Add reviewer="rubric.md".');
    if (!given) return undefined;
    const folder = dirname(this.path);
    const file = [folder, dirname(folder)].map((from) => resolve(from, given.value)).find(existsSync);
    if (!file)
      throw mistakeAt(
        this.path,
        given.line,
        `There is no rubric "${given.value}".`,
        `Write it in Markdown, in ${folder}.`,
      );
    return { file: given.value, rubric: readRubric(file), model: model?.value };
  }

  edges(): Edge[] {
    return this.dot.edges.map(({ from, to, line, attributes }, at, all) => {
      if (from === to || all.findIndex((other) => other.from === from && other.to === to) < at) {
        const problem = from === to ? `"${from}" leads to itself.` : `"${from}" leads to "${to}" twice.`;
        throw mistakeAt(this.path, line, problem, "Keep one edge between two states, with all of its gates.");
      }
      this.known(attributes, ["command", "reviewer", "model", "person"]);
      const commands = attributes.filter(({ name }) => name === "command").map(({ value }) => value);
      return {
        from,
        to,
        back: false,
        commands,
        reviewer: this.reviewer(attributes),
        person: this.isSet(attributes, "person"),
      };
    });
  }

  states(): string[] {
    const states = [...this.dot.nodes.keys()];
    for (const [state, { line }] of this.dot.nodes) {
      const twin = states.find((other) => keyOf(other) === keyOf(state));
      if (twin !== state)
        throw mistakeAt(this.path, line, `"${state}" is nearly "${twin}".`, "Spell a state the same way throughout.");
    }
    return states;
  }

  work(): string {
    const nodes = [...this.dot.nodes];
    const [marked, second] = nodes.filter(([, { attributes }]) => this.isSet(this.known(attributes, ["work"]), "work"));
    if (second)
      throw mistakeAt(this.path, second[1].line, "The agent works in one state only.", "Leave work=true on one.");
    const [work] = marked ?? nodes.find(([state]) => keyOf(state) === "in progress") ?? [];
    if (work === undefined)
      throw mistakeAt(this.path, nodes[0]?.[1].line ?? 1, "No state is the agent's.", "Mark one with [work=true].");
    return work;
  }

  rejections(): number {
    const given = this.known(this.dot.attributes, ["rejections"]).findLast(({ name }) => name === "rejections");
    if (given && !/^\d{1,2}$/.test(given.value))
      throw mistakeAt(this.path, given.line, `rejections cannot be "${given.value}".`, "Give a number from 0 to 99.");
    return Number(given?.value ?? DEFAULT_REJECTIONS);
  }
}

/** Marks the edges that close a loop, and gives the states that can be reached, each before those that follow it. */
function traverse(start: string, edges: readonly Edge[]): string[] {
  const finished: string[] = [];
  const visit = (way: readonly string[], state: string) => {
    for (const edge of edges.filter(({ from }) => from === state)) {
      edge.back = way.includes(edge.to);
      if (!edge.back && !finished.includes(edge.to)) visit([...way, state], edge.to);
    }
    finished.unshift(state);
  };
  visit([], start);
  return finished;
}

/** The edge by which a task goes on: the first that the file gives. A state without one is an end. */
export const onward = ({ edges }: Workflow, state: string) => edges.find(({ from, back }) => from === state && !back);

/** The edge by which a rejected task goes back, to the agent if it can. */
export function wayBack({ edges, work }: Workflow, state: string): Edge | undefined {
  const ways = edges.filter(({ from, back }) => from === state && back);
  return ways.find(({ to }) => to === work) ?? ways[0];
}

/** The edges that a task takes from `state` when nothing is rejected. */
export function wayOn(workflow: Workflow, state: string): Edge[] {
  const edge = onward(workflow, state);
  return edge ? [edge, ...wayOn(workflow, edge.to)] : [];
}

export function parseWorkflow(path: string, text: string): Workflow {
  if (text.length > MOST_CHARACTERS)
    throw mistakeAt(path, 1, `A workflow has at most ${MOST_CHARACTERS} characters.`, "Shorten it.");
  const dot = parseDot(path, text.replaceAll("\u00a0", " ").normalize());
  if (dot.nodes.size > MOST_STATES)
    throw mistakeAt(path, 1, `A workflow has at most ${MOST_STATES} states.`, "Remove some.");
  const reader = new Reader(path, dot);
  const [edges, named, work] = [reader.edges(), reader.states(), reader.work()];
  const start = edges[0]?.from ?? work;
  const states = traverse(start, edges);
  const workflow = { path, states, start, work, edges, rejections: reader.rejections() };
  const at = (state: string, problem: string, hint: string) =>
    mistakeAt(path, dot.nodes.get(state)?.line ?? 1, problem, hint);
  const lost = named.find((state) => !states.includes(state));
  if (lost !== undefined)
    throw at(
      lost,
      `No way leads from "${start}", where tasks start, to "${lost}".`,
      `Add an edge to it. Or: ${suggest(lost, states)}`,
    );
  if (!wayOn(workflow, start).some(({ from }) => from === work)) {
    throw at(
      work,
      `Tasks would not pass through "${work}".`,
      "A state's first edge is its way on: make those lead to it, and beyond.",
    );
  }
  return workflow;
}

export const ownWorkflow = (project: string) => join(project, ".satyrn", "workflow.dot");

/** Its gates run commands, so a project's own counts only when the project is trusted. */
export function loadWorkflow(project: string, trusted: boolean): Workflow {
  const path = trusted && existsSync(ownWorkflow(project)) ? ownWorkflow(project) : configPath("workflow.dot");
  return parseWorkflow(path, readAuthored(path));
}

export function stateNamed({ states }: Workflow, given: string): string {
  const state = states.find((name) => keyOf(name) === keyOf(given));
  if (state === undefined) throw new UsageError(`The workflow has no state "${given}".`, suggest(given, states));
  return state;
}

export function gatesOf({ commands, reviewer, person }: Edge): string[] {
  return [...commands, ...(reviewer ? [`reviewer: ${reviewer.file}`] : []), ...(person ? ["a person"] : [])];
}
