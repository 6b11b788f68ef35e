import { EXIT } from "../base/errors.ts";

/**
 * A signal that aborts on Ctrl+C, SIGTERM or SIGHUP, or after `seconds` with a reason named TimeoutError.
 * A second Ctrl+C exits at once.
 */
export function interruption(seconds?: number): AbortSignal {
  const controller = new AbortController();
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
    process.on(name, () => {
      if (controller.signal.aborted && name === "SIGINT") process.exit(EXIT.interrupted);
      controller.abort();
    });
  }
  if (seconds !== undefined) {
    const expire = () => controller.abort(new DOMException("The time limit passed.", "TimeoutError"));
    setTimeout(expire, Math.min(seconds * 1000, 2 ** 31 - 1)).unref();
  }
  return controller.signal;
}
