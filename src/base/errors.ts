export const EXIT = { done: 0, failed: 1, usage: 2, timeout: 124, interrupted: 130 } as const;

/** A failure that the person can act on: what happened, and on the next line what to do. */
export class SatyrnError extends Error {
  readonly hint: string | undefined;
  readonly exitCode: number;

  constructor(message: string, hint?: string, options: { exitCode?: number; cause?: unknown } = {}) {
    super(message, { cause: options.cause });
    this.hint = hint;
    this.exitCode = options.exitCode ?? EXIT.failed;
  }
}

export class UsageError extends SatyrnError {
  constructor(message: string, hint?: string) {
    super(message, hint, { exitCode: EXIT.usage });
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** What happened, and on the next line what to do. */
export function withHint({ message, hint }: { message: string; hint?: string }): string {
  return [message, hint].filter(Boolean).join("\n");
}

/** The system's code for an error, such as ENOENT, looking through its causes. */
export function codeOf(error: unknown): string | undefined {
  if (!(error instanceof Error)) return undefined;
  return "code" in error && typeof error.code === "string" ? error.code : codeOf(error.cause);
}
