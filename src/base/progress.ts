/** How library code reports to whoever is watching. */
export interface Progress {
  /** One line: a step begun, or something that the person should know. */
  note(message: string): void;
  /** Starts a transfer or a hash of `total` bytes. */
  bytes(label: string, total: number | undefined): { update(done: number): void; end(): void };
}

export const silent: Progress = { note() {}, bytes: () => ({ update() {}, end() {} }) };
