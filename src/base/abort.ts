/** Stops waiting for `work` when `signal` aborts, for work that cannot itself be cancelled. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}

/** The outcome of `work`, or else after `ms` the error that `late` makes. */
export function inTime<T>(ms: number, work: Promise<T>, late: () => unknown, signal?: AbortSignal): Promise<T> {
  let timer: NodeJS.Timeout | undefined;
  const limit = new Promise<never>((_, reject) => {
    timer = setTimeout(() => reject(late()), ms);
  });
  const first = Promise.race([work, limit]);
  return (signal ? unlessAborted(first, signal) : first).finally(() => clearTimeout(timer));
}

/** Waits for `work` to succeed or fail, but for `ms` at most. */
export function atMost(ms: number, work: Promise<unknown>, signal?: AbortSignal): Promise<unknown> {
  return inTime(ms, work, () => undefined, signal).catch(() => signal?.throwIfAborted());
}

/** `seconds` as a timer's delay. A timer fires at once when it is given more than 24 days. */
export const delayOf = (seconds: number) => Math.min(seconds * 1000, 2 ** 31 - 1);

/**
 * A signal that aborts with `signal`, or after `seconds` with a reason named TimeoutError. On Node 20 an
 * `AbortSignal.timeout` that only `AbortSignal.any` refers to is collected as garbage, and then never fires.
 */
export function timeLimit(seconds: number | undefined, signal?: AbortSignal): AbortSignal {
  const clock = new AbortController();
  const expire = () => clock.abort(new DOMException("The time limit passed.", "TimeoutError"));
  if (seconds !== undefined) setTimeout(expire, delayOf(seconds)).unref();
  return signal ? AbortSignal.any([signal, clock.signal]) : clock.signal;
}
