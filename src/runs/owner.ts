import { identify, isRunning } from "../base/identity.ts";

let self: string | undefined;

/** This process, as a record names its owner. */
export function thisOwner(): string {
  self ??= JSON.stringify(identify(process.pid));
  return self;
}

export const isAlive = (owner: string | null) =>
  owner !== null && (owner === thisOwner() || isRunning(JSON.parse(owner)));
