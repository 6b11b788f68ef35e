import type { Guard } from "../guard/types.ts";
import type { Checkpoints } from "../workspace/checkpoints/checkpoints.ts";
import type { Commands } from "../workspace/commands.ts";
import type { ProjectFiles } from "../workspace/files.ts";
import type { AgentEvent } from "./events.ts";
import type { Executor } from "./executor.ts";
import type { History } from "./history.ts";
import type { Speaker } from "./speaker.ts";
import type { Extension, Tool } from "./tool.ts";
import type { Person } from "./types.ts";

/** What a conversation is given to work with. */
export interface Equipment {
  files: ProjectFiles;
  commands: Commands;
  checkpoints: Checkpoints;
  guard: Guard;
  tools: readonly Tool[];
  extensions: readonly Extension[];
  person?: Person;
  /** A command that must pass. */
  verify?: string;
}

/** The equipment, and the conversation's own state. */
export interface Parts extends Equipment {
  history: History;
  speaker: Speaker;
  executor: Executor;
  emit(event: AgentEvent): void;
}
