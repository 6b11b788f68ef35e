import type { Message, Reply, ToolCall, ToolSpec } from "../types.ts";

/** What a reply means, whatever its syntax. */
export interface Reading {
  /** The prose, for the person. */
  text: string;
  /** What the history keeps as the model's words. */
  content: string;
  thinking: string;
  calls: ToolCall[];
  repaired: number;
  /** Set when the reply tried to make a call that cannot run. */
  correction?: string;
  /** Its writes may hold only part of a file, and once they land the model has nothing to add. */
  inBlocks?: boolean;
}

/** What a dialect may know of the project and the request, to tell a change from an example. */
export interface Situation {
  tools: readonly ToolSpec[];
  isFile(path: string): boolean;
  isProgram(name: string): boolean;
}

/** How a model is told what it can do, and how its reply is read. */
export interface Dialect {
  /** Whether requests carry tool definitions. */
  sendsTools: boolean;
  /** The history as the server should get it. */
  render(messages: readonly Message[]): readonly Message[];
  read(reply: Reply, situation: Situation): Reading;
}
