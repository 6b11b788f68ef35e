import type { Effect, Ruling } from "../guard/types.ts";
import type { ToolCall, ToolSpec } from "../model/types.ts";

export interface ToolResult {
  /** What the model reads. Never empty. */
  content: string;
  failed?: boolean;
  /** A unified diff for the person, with the file's bytes before and after for an editor. */
  change?: FileChange;
  /** The change landed, and left something for the model to put right. */
  unfinished?: boolean;
  /** Set when a command ran to its end. */
  exitCode?: number;
  /** Whether a command printed anything. */
  printed?: boolean;
  /** The same work outside the sandbox, offered when it failed for want of network or access. */
  retry?: Action;
}

export interface FileChange {
  /** Relative to the project. */
  path: string;
  diff: string;
  before: string | undefined;
  after: string;
}

export interface RunContext {
  ruling: Ruling;
  signal: AbortSignal;
  /** The most tokens that the result should take. */
  budget: number;
  onOutput(text: string): void;
}

/** A call that is ready to run, and has changed nothing yet. */
export interface Action {
  effects: Effect[];
  /** One line for the person, without the tool's name: a path or a command. */
  summary: string;
  /** Called only once the guard has not denied the effects. Throws a SatyrnError when the action cannot work. */
  preview?(): Promise<FileChange | undefined>;
  /** A SatyrnError thrown here goes to the model as a failed result: its message, then its hint. */
  run(context: RunContext): Promise<ToolResult>;
}

/** What a tool may know of the conversation. */
export interface CallContext {
  /** What the person asked for. */
  request: string;
  /** Whether a write may hold only part of its file. */
  partial: boolean;
  /** Whether the model has all these lines before it. */
  hasShown(lines: readonly string[]): boolean;
}

export interface Tool {
  spec: ToolSpec;
  /** An unlisted tool costs no prompt tokens, and still runs when called by name. */
  listed: boolean;
  /** Turns a call that concerns many files into one call a file, each ruled on by itself. */
  expand?(args: Record<string, unknown>): Promise<Record<string, unknown>[]>;
  /** The call to another tool that this one stands for, which is then ruled on and run in its place. */
  forward?(args: Record<string, unknown>): Omit<ToolCall, "id"> | undefined;
  /** The arguments already fit the schema. */
  prepare(args: Record<string, unknown>, context: CallContext): Action | Promise<Action>;
}

export interface SlashCommand {
  name: string;
  description: string;
  /** Returns Markdown for the person. */
  run(args: string): Promise<string>;
}

/** Something optional that joins a conversation. What is not configured is not loaded. */
export interface Extension {
  tools?: Tool[];
  /** Set by whoever holds the tools, and called when they have changed. */
  onToolsChange?: () => void;
  /** Text for the first user message. */
  context?: string;
  commands?: SlashCommand[];
  /** Text to attach to a request that calls for it. */
  attach?(request: string): Promise<string | undefined>;
  /** Returns a reason to block the call. */
  beforeTool?(call: ToolCall, signal: AbortSignal): Promise<string | undefined>;
  /** Returns text that rides on the result. */
  afterTool?(call: ToolCall, result: ToolResult, signal: AbortSignal): Promise<string | undefined>;
  /** Returns a reason to go on working. */
  turnEnd?(text: string, signal: AbortSignal): Promise<string | undefined>;
  close?(): Promise<void>;
}
