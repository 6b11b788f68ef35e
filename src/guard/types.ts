import type { Mode } from "../config/choices.ts";

/** What a tool is about to do. Paths are absolute; the guard resolves links. */
export type Effect =
  | { kind: "read" | "write"; path: string }
  /** `outside` asks to run without the sandbox. */
  | { kind: "command"; command: string; outside?: boolean }
  | { kind: "network"; url: string }
  /** Something that satyrn cannot see into, such as an MCP tool or a language server. */
  | { kind: "opaque"; name: string };

export interface Ruling {
  verdict: "allow" | "ask" | "deny";
  reason: string;
  /** Whether a command, if it runs, runs in the sandbox. */
  sandboxed: boolean;
  /** The sandbox keeps the project read-only too. */
  readOnly?: boolean;
  /** What the command visibly reads outside the project, for the sandbox to show. */
  approved?: string[];
  /** The narrow rules that "always allow" would store; empty when that is not offered. */
  remember: string[];
  /** For a command, the ruling on each program and redirection in it. */
  parts?: { text: string; verdict: Ruling["verdict"]; reason: string }[];
}

export interface Guard {
  mode: Mode;
  judge(tool: string, effects: readonly Effect[]): Promise<Ruling>;
  /** Allows these from now on, in this project. */
  remember(rules: readonly string[]): void;
}
