import type { Conversation, Person } from "../../agent/types.ts";
import type { Progress } from "../../base/progress.ts";
import type { Effort, Mode, Provider } from "../../config/choices.ts";
import type { Model } from "../../model/types.ts";

/** What the person has chosen since the start. It carries over to the next conversation that they open. */
export interface Choices {
  model?: string;
  provider?: Provider;
  baseUrl?: string;
  mode?: Mode;
  effort?: Effort;
}

/** What the terminal needs from the command line, which knows the flags and puts a conversation together. */
export interface Host {
  /** The time limit of each request. */
  seconds?: number;
  open(options: {
    folder: string;
    resume?: string;
    choices: Choices;
    person: Person;
    progress: Progress;
    signal: AbortSignal;
  }): Promise<Conversation>;
  openModel(folder: string, choices: Choices, progress: Progress, signal: AbortSignal): Promise<Model>;
  listModels(folder: string, choices: Choices, progress: Progress): Promise<string[]>;
  /** The project's files that wait for an answer about trust. */
  undecidedFiles(folder: string): Promise<string[]>;
  decideTrust(folder: string, trusted: boolean): Promise<void>;
}
