import { EFFORTS, type Effort } from "../config/choices.ts";
import type { Draft } from "./draft.ts";
import type { ChatRequest, ToolSpec } from "./types.ts";

/** The server's own word for each effort that a model has. */
export type ThinkValues = Partial<Record<Effort, boolean | string>>;

/** What a server tells about one of its models. */
export interface Served {
  name: string;
  /** Other names that it answers to. */
  aliases?: string[];
  loaded?: boolean;
  /** Whether a client chooses its window. */
  resizable?: boolean;
  /** The window that the server gives it. */
  window?: number;
  /** The longest window that it can have. */
  trained?: number;
  tools?: boolean;
  think?: ThinkValues;
}

/** A request, with all that was settled about the model. Its lists are undefined when empty, since servers refuse those. */
export interface Turn extends ChatRequest {
  model: string;
  context: number;
  /** Undefined when the model cannot think. */
  think: boolean | string | undefined;
  /** By Ollama's option names. */
  sampling: Record<string, number>;
}

export interface Inquiry {
  /** Leaves out what the catalog already knows, where that takes a request of its own or a wait. */
  brief?: boolean;
  signal?: AbortSignal;
}

/** One kind of server. */
export interface Client {
  list(signal?: AbortSignal): Promise<Served[]>;
  describe(name: string, options: Inquiry): Promise<Served>;
  /** Streams one reply into `draft`. Rejects with a ServerFailure when the server reports one. */
  stream(turn: Turn, draft: Draft): Promise<void>;
  unload(name: string): Promise<void>;
}

export function findServed(models: readonly Served[] | undefined, name: string): Served | undefined {
  return models?.find((model) => model.name === name) ?? models?.find(({ aliases }) => aliases?.includes(name));
}

export const ON_OR_OFF: ThinkValues = { off: false, medium: true };
export const THREE_LEVELS: ThinkValues = { low: "low", medium: "medium", high: "high" };

const EFFORT_NAMES: Record<string, Effort> = { false: "off", none: "off", true: "medium", xhigh: "max" };

/** Sorts the values that a server lists for thinking under satyrn's efforts. */
export function thinkValues(listed: readonly (boolean | string)[]): ThinkValues {
  return Object.fromEntries(listed.map((value) => [EFFORT_NAMES[String(value)] ?? value, value]));
}

/** The effort among `offered` that is closest to `wanted`. A wish to think at all is never rounded down to none. */
export function closestEffort(wanted: Effort, offered: readonly Effort[]): Effort | undefined {
  const apart = (effort: Effort) =>
    effort === "off" && wanted !== "off" ? EFFORTS.length : Math.abs(EFFORTS.indexOf(effort) - EFFORTS.indexOf(wanted));
  return offered.toSorted((a, b) => apart(a) - apart(b))[0];
}

/** Ollama and chat completions declare tools alike. */
export function declareTools(tools: readonly ToolSpec[] | undefined) {
  return tools?.map(({ name, description, parameters }) => ({
    type: "function",
    function: { name, description, parameters },
  }));
}
