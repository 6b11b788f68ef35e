import { identify } from "../../src/base/identity.ts";

export const isAlive = (pid) => identify(pid) !== undefined;

/** For `expect.poll`: long enough for a loaded machine. */
export const PATIENCE = { timeout: 60_000, interval: 50 };
