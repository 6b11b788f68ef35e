import { timeLimit } from "../base/abort.ts";
import { EXIT } from "../base/errors.ts";

/**
 * A signal that aborts on Ctrl+C, SIGTERM or SIGHUP, or after `seconds` with a reason named TimeoutError.
 * A second Ctrl+C exits at once.
 */
export function interruption(seconds?: number): AbortSignal {
  const controller = new AbortController();
  const signal = timeLimit(seconds, controller.signal);
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
    process.on(name, () => {
      if (signal.aborted && name === "SIGINT") process.exit(EXIT.interrupted);
      controller.abort();
    });
  }
  return signal;
}
