import type { Display } from "../display.ts";
import type { Completable } from "../input/completion.ts";
import type { Session } from "../session.ts";

export interface CommandContext {
  display: Display;
  session: Session;
  leave(): void;
}

export interface Command extends Completable {
  /** What may follow the name, for /help. */
  usage?: string;
  /** It runs at once, even during a turn. The others wait for their turn. */
  immediate?: boolean;
  run(context: CommandContext, argument: string, signal: AbortSignal): void | Promise<void>;
}
