import type { Progress } from "../base/progress.ts";
import type { Effort, Mode } from "../config/choices.ts";
import type { ModelInfo } from "../model/types.ts";

/** One unattended request. */
export interface Request {
  prompt: string;
  /** It only asks, and wants no change. */
  question?: boolean;
  /** The files, existing or new, that it names. By default, the existing files whose paths it holds. */
  named?: readonly string[];
  /** It carries on the last conversation in the same settings folder. */
  followUp?: boolean;
}

/** All that another agent is told. */
export interface Job {
  folder: string;
  /** Its own settings folder. */
  home: string;
  model: ModelInfo;
  /** Absent for a model that cannot think. */
  effort?: Effort;
  sampling: Record<string, number>;
  key: string;
  mode: Mode;
  /** Whether the mode, or the want of anyone to ask, forbids changes. */
  readOnly: boolean;
  /** One of the launcher's `variants`. */
  variant?: string;
  verify?: string;
  /** Absent when a person talks to the agent. */
  request?: Request & { named: readonly string[] };
  /** The person's own arguments, which go after the options and before the request. */
  extra: readonly string[];
}

export interface Command {
  argv: string[];
  env: Record<string, string>;
  /** Its standard input, in an unattended run. */
  input?: string;
  /** Folders outside the project that the program is made of. */
  readable?: string[];
}

/** What an agent said. None of them can be judged by its exit code alone. */
export interface Answer {
  text: string;
  error?: string;
}

export interface Launcher {
  /** Absent for an agent that the user installs. */
  installer?: Installer;
  /** It asks Ollama for its window itself. */
  setsWindow?: boolean;
  variants?: readonly string[];
  /** What it drops in the project, to be removed after an unattended run. */
  litter?: readonly string[];
  /** Writes its settings into `job.home`, and says how to start the copy in the folder `installed`. */
  command(job: Job, installed: string, progress: Progress): Promise<Command>;
  answer(stdout: string, job: Job): Answer;
}

export interface Installer {
  /** Changes whenever what would be installed does. */
  pin(): string;
  install(folder: string, progress: Progress, signal?: AbortSignal): Promise<void>;
}
